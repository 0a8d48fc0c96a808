/* A kernel function, and the arithmetic in which it is evaluated. */
#ifndef CLSVM_DATA_KERNEL_H
#define CLSVM_DATA_KERNEL_H

#include "clsvm.h"

struct kernel {
    clsvm_kernel type;
    int degree;
    double gamma, coef0;
};

static inline bool uses_degree(clsvm_kernel type)
{
    return type == CLSVM_POLYNOMIAL;
}

static inline bool uses_gamma(clsvm_kernel type)
{
    return type != CLSVM_LINEAR && type != CLSVM_PRECOMPUTED;
}

static inline bool uses_coef0(clsvm_kernel type)
{
    return type == CLSVM_POLYNOMIAL || type == CLSVM_SIGMOID;
}

/* From the fastest to the safest. */
enum precision {
    PRECISION_FLOAT,
    PRECISION_DOUBLE,
    /* RBF only. Doubles, with each distance summed from squared differences, for data on which
     * |u|^2 + |v|^2 - 2 u.v cancels even in double. */
    PRECISION_DIFFERENCES,
    PRECISION_COUNT
};

static inline size_t real_size(enum precision precision)
{
    return precision == PRECISION_FLOAT ? sizeof(float) : sizeof(double);
}

#endif
