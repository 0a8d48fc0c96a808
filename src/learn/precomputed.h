/* Checks of the training rows of a precomputed kernel. */
#ifndef CLSVM_LEARN_PRECOMPUTED_H
#define CLSVM_LEARN_PRECOMPUTED_H

#include "data/dataset.h"

bool check_serials(const clsvm_data *data, clsvm_error *error);

/* Names the two rows of a sample that disagree the most about their kernel value, if it is by more
 * than rounding. Many such matrices still train, so this is for when one has not. The serials must
 * have been checked. */
void warn_of_asymmetry(clsvm_context *context, const struct csr *x);

#endif
