/* A kernel function, and the arithmetic in which it is evaluated. */
#ifndef CLSVM_DATA_KERNEL_H
#define CLSVM_DATA_KERNEL_H

#include "clsvm.h"

struct kernel {
    clsvm_kernel type;
    int degree;
    double gamma, coef0;
};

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
