/* Refusals that LIBSVM has too keep its words. Every test is written so that a NaN fails it. */
#include "learn/options.h"

#include "base/error.h"
#include "data/model.h"

#include <math.h>

clsvm_options clsvm_default_options(void)
{
    return (clsvm_options){.type = CLSVM_C_SVC,
                           .kernel = CLSVM_RBF,
                           .degree = 3,
                           .cost = 1,
                           .nu = 0.5,
                           .tube = 0.1,
                           .tolerance = 1e-3,
                           .shrinking = true,
                           .seed = 1};
}

static const char *kernel_refusal(const clsvm_options *options)
{
    if ((unsigned)options->kernel > CLSVM_PRECOMPUTED)
        return "unknown kernel type";
    if (!uses_gamma(options->kernel))
        return NULL;
    if (options->gamma < 0)
        return "gamma < 0";
    if (!isfinite(options->gamma) || !isfinite(options->coef0))
        return "gamma and coef0 must be finite";
    if (options->kernel == CLSVM_POLYNOMIAL && options->degree < 0)
        return "degree of polynomial kernel < 0";
    return NULL;
}

static const char *type_refusal(const clsvm_options *options)
{
    clsvm_type type = options->type;
    if ((unsigned)type > CLSVM_NU_SVR)
        return "unknown svm type";
    if (uses_cost(type) && !(options->cost > 0))
        return "C <= 0";
    if (type == CLSVM_NU_SVR && isinf(options->cost))
        return "nu-SVR needs a finite C";
    if (uses_nu(type) && !(options->nu > 0 && options->nu <= 1))
        return "nu <= 0 or nu > 1";
    if (type == CLSVM_EPSILON_SVR && options->tube < 0)
        return "p < 0";
    if (type == CLSVM_EPSILON_SVR && !isfinite(options->tube))
        return "p must be finite";
    if (options->balanced && !is_classifier(type))
        return "only a classifier has classes to balance";
    return NULL;
}

static const char *options_refusal(const clsvm_options *options)
{
    const char *refusal = type_refusal(options);
    if (refusal || (refusal = kernel_refusal(options)))
        return refusal;
    if (!(options->tolerance > 0))
        return "eps <= 0";
    if (!(options->max_seconds >= 0) || options->max_iterations < 0)
        return "a limit on time or iterations is negative";
    if (options->class_weight_count && !options->class_weights)
        return "the class weights are missing";
    for (size_t i = 0; options->type == CLSVM_C_SVC && i < options->class_weight_count; i++)
        if (!(options->class_weights[i].weight > 0))
            return "class weight <= 0";
    return NULL;
}

bool clsvm_check_options(const clsvm_options *options, clsvm_error *error)
{
    const char *refusal = options_refusal(options);
    return !refusal || FAIL(error, CLSVM_ERROR_ARGUMENT, "%s", refusal);
}
