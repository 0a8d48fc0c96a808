/* From one row's decision values to its label and probabilities. */
#ifndef CLSVM_LEARN_DECIDE_H
#define CLSVM_LEARN_DECIDE_H

#include "data/model.h"

/* Counts a pair's decision value as a vote. */
static inline void cast_vote(double *votes, int32_t first, int32_t second, double decision)
{
    votes[decision > 0 ? first : second] += 1;
}

/* The position of the most votes, or of the highest probability. A tie goes to the earliest. */
int32_t first_largest(const double *values, int32_t count);

/* How many doubles of `work` decide() needs. */
size_t decide_work(int32_t classes, bool probabilities);

/* The label or value. If `probabilities` is not NULL it gets one for each class, which the model
 * must support. The model's vectors, coefficients and rho are not read. */
double decide(const clsvm_model *model, const double *decisions, double *probabilities,
              double *work);

/* Whether a classifier's vote has the same winner however each decision value errs within the sum
 * of its two classes' margins. It needs the `work` of decide() without probabilities. */
bool vote_is_sure(int32_t classes, const double *decisions, const double *margins, double *work);

#endif
