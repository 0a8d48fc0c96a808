/* What each SVM type makes of the options. */
#ifndef CLSVM_LEARN_OPTIONS_H
#define CLSVM_LEARN_OPTIONS_H

#include "clsvm.h"

static inline bool uses_cost(clsvm_type type)
{
    return type != CLSVM_NU_SVC && type != CLSVM_ONE_CLASS;
}

static inline bool uses_nu(clsvm_type type)
{
    return type != CLSVM_C_SVC && type != CLSVM_EPSILON_SVR;
}

#endif
