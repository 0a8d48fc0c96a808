/* Estimates of rounding error, from which precisions are chosen. */
#include "data/layout.h"

#include <float.h>
#include <math.h>

/* Kernel values in double are good enough if they keep this many digits: with coefficients of a
 * million, slopes are then still right to LIBSVM's default tolerance. */
static const double NEGLIGIBLE_NOISE = 1e-10;

/* Leaves room for squares, and for sums of many terms, within float's range. */
static bool suits_float(double magnitude)
{
    return magnitude == 0 || (magnitude > 1e-15 && magnitude < 1e15);
}

double kernel_magnitude(const struct kernel *kernel, double largest_norm)
{
    switch (kernel->type) {
    case CLSVM_RBF:
    case CLSVM_SIGMOID:
        return 1;
    case CLSVM_POLYNOMIAL:
        return pow(fabs(kernel->gamma) * largest_norm + fabs(kernel->coef0), kernel->degree);
    default:
        return largest_norm;
    }
}

double kernel_noise(const struct kernel *kernel, const struct layout *layout, double largest_norm,
                    enum precision precision)
{
    double magnitude = kernel_magnitude(kernel, largest_norm), gamma = fabs(kernel->gamma);
    if (precision == PRECISION_FLOAT && !(suits_float(magnitude) && suits_float(largest_norm) &&
                                          (!uses_gamma(kernel->type) || suits_float(gamma))))
        return INFINITY;
    double unit = (precision == PRECISION_FLOAT ? FLT_EPSILON : DBL_EPSILON) / 2;

    /* Four standard deviations of a dot product's rounding, relative to the rows' lengths. Each
     * term adds an error of its own, and near neighbours share nearly all of their entries. */
    double terms = layout->form == FORM_DENSE ? layout->columns : layout->row_entries;
    double dot = unit * (2.5 + sqrt(terms));
    /* The kernel function rounds, and so does a short run of a weighted sum whose terms agree in
     * sign. */
    double function = 16 * unit * magnitude;
    /* Where a dot product is large enough to err in double, tanh has long been flat. */
    bool flat = kernel->type == CLSVM_SIGMOID && precision != PRECISION_FLOAT;
    if (precision == PRECISION_DIFFERENCES || flat)
        return function + dot;
    if (!(largest_norm < DBL_MAX / 4))
        return INFINITY;

    switch (kernel->type) {
    case CLSVM_RBF:
        return function + 2 * dot * gamma * largest_norm;
    case CLSVM_SIGMOID:
        return function + dot * gamma * largest_norm + 2 * unit * fabs(kernel->coef0);
    case CLSVM_POLYNOMIAL:
        return function + kernel->degree * (dot + 2 * unit) * magnitude;
    case CLSVM_LINEAR:
        return function + dot * magnitude;
    default:
        return function;
    }
}

enum precision exact_precision(const struct kernel *kernel, const struct layout *layout,
                               double largest_norm)
{
    bool cancels = kernel->type == CLSVM_RBF &&
                   kernel_noise(kernel, layout, largest_norm, PRECISION_DOUBLE) > NEGLIGIBLE_NOISE;
    return cancels ? PRECISION_DIFFERENCES : PRECISION_DOUBLE;
}
