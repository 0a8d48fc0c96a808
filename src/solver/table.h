/* A wave's table of kernel values, which takes the place of a row cache: a square block for each
 * task, over its active variables or over all of them. */
#ifndef CLSVM_SOLVER_TABLE_H
#define CLSVM_SOLVER_TABLE_H

#include "solver/wave.h"

/* Makes the table if it would pay, and points the rows of the active variables into it. */
bool consider_table(struct wave *wave, clsvm_error *error);

/* Only between passes, or for good. */
void drop_table(struct wave *wave);

#endif
