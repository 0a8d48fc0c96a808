/* From one row's decision values to its label and probabilities. */
#ifndef CLSVM_LEARN_DECIDE_H
#define CLSVM_LEARN_DECIDE_H

#include "data/model.h"

/* How many doubles of `work` decide() needs. */
size_t decide_work(int32_t classes, bool probabilities);

/* The label or value. If `probabilities` is not NULL it gets one for each class, which the model
 * must support. The model's vectors, coefficients and rho are not read. */
double decide(const clsvm_model *model, const double *decisions, double *probabilities,
              double *work);

/* Whether a classifier's vote has the same winner however each finite decision value errs within
 * the sum of its two classes' margins. It needs the `work` of decide() without probabilities. */
bool vote_is_sure(int32_t classes, const double *decisions, const double *margins, double *work);

#endif
