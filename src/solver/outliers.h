/* Rounding in double, which matters only where some rows are vastly longer than others, as when
 * 99999999 or 3.4e38 stands for a missing value. */
#ifndef CLSVM_SOLVER_OUTLIERS_H
#define CLSVM_SOLVER_OUTLIERS_H

#include "solver/wave.h"

/* The slope of such a row is noise, which would set the gap and the level for all. Where it is
 * within its own rounding of the other rows' level, this puts it on that level. */
void mute_outliers(const struct wave *wave, struct task *task);

/* The gap that rounding may hide from a task. */
double hidden_gap(const struct wave *wave, const struct task *task);

#endif
