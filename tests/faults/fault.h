/* Makes one call fail in the copies of the commands that are built in this folder.
 *
 * FAULT=KIND:N fails the Nth call of that kind, `memory` or `opencl`, and writes the call's name to
 * the file "fault". A call is counted only if no earlier one had the same callers, so that a loop
 * costs one run and not thousands; under FAULT_EVERY=1, each is counted. */
#ifndef CLSVM_TESTS_FAULTS_FAULT_H
#define CLSVM_TESTS_FAULTS_FAULT_H

#include <stdbool.h>

/* How many callers tell two calls apart. */
enum callers {
    NEAREST_CALLER = 1,
    ALL_CALLERS = 32
};

bool fault_strikes(const char *kind, const char *call, enum callers callers);

#endif
