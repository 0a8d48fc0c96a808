/* Cross-validation at many values of C, gamma and the tube, on one resident matrix. */
#ifndef CLSVM_LEARN_GRID_H
#define CLSVM_LEARN_GRID_H

#include "learn/metrics.h"

struct grid_point {
    double cost, gamma, tube; /* they stand in for those of the options */
    double score;             /* out; NaN, after a note, if there is no finite solution here */
};

struct grid {
    struct grid_point *points; /* any set, in any order */
    int32_t count;
    int32_t folds;
    enum metric metric;

    /* NULL, or called as each of `points` gets its score. By failing it ends the search. */
    bool (*finished)(void *user, const struct grid_point *point, clsvm_error *error);
    void *user;
};

/* Scores the points, a gamma at a time. Those of one gamma share kernel values, and each starts
 * from the solution at the next lower C, so whole gammas are the unit to deal out to processes.
 * The folds are those of clsvm_cross_validate(). max_seconds applies to each point, and there is no
 * training log. A metric that does not suit the type or the classes is an error. */
bool grid_search(clsvm_context *context, const clsvm_data *data, const clsvm_options *options,
                 const struct grid *grid, clsvm_error *error);

#endif
