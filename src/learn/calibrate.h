/* Probability models, fitted to decision values as LIBSVM fits them. */
#ifndef CLSVM_LEARN_CALIBRATE_H
#define CLSVM_LEARN_CALIBRATE_H

#include "data/dataset.h"
#include "data/model.h"

/* LIBSVM's number of folds for the decision values that a classifier or a regression is fitted to.
 */
enum {
    CALIBRATION_FOLDS = 5
};

/* A decision value for each of some rows, which count by their weights. */
struct sample {
    const clsvm_data *data;
    const int32_t *rows;
    const double *decisions;
    int32_t count;
};

/* P(positive | f) = 1 / (1 + exp(a f + b)). */
struct sigmoid {
    double a, b;
};

/* Platt's method. The first `positives` rows are the positive class. */
struct sigmoid fit_sigmoid(const struct sample *sample, int32_t positives, int threads);

/* The scale of a Laplace distribution of the residuals, outliers left out. */
double fit_sigma(const struct sample *sample);

/* Sets *marks to DENSITY_MARKS values from malloc(), or to NULL if a side has too few rows. */
bool fit_density_marks(const struct sample *sample, double **marks, clsvm_error *error);

#endif
