/* The rounds of one subproblem: select, tile, solve, update. */
#ifndef CLSVM_BACKEND_CPU_ROUNDS_H
#define CLSVM_BACKEND_CPU_ROUNDS_H

#include "backend/cpu/crew.h"

/* The set size is at least 16, and at most SET_CAPACITY. */
bool run_rounds(struct crew *crew, const struct operands *operands, int32_t set_size,
                struct subproblem *problem);

#endif
