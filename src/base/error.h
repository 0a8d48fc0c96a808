/* Reporting failure to the caller. */
#ifndef CLSVM_BASE_ERROR_H
#define CLSVM_BASE_ERROR_H

#include "clsvm.h"

__attribute__((format(printf, 3, 4))) void error_set(clsvm_error *error, clsvm_status status,
                                                     const char *format, ...);

/* Fills in the error and gives false: `return FAIL(error, status, format, ...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)

#endif
