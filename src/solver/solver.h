/* Solves batches of quadratic programs over one resident data matrix. */
#ifndef CLSVM_SOLVER_SOLVER_H
#define CLSVM_SOLVER_SOLVER_H

#include "data/csr.h"
#include "data/kernel.h"

enum outcome {
    OUTCOME_SOLVED,
    OUTCOME_STEP_LIMIT,
    OUTCOME_TIME_LIMIT,
    OUTCOME_STALLED /* doubles cannot resolve the tolerance */
};

/* Minimise  beta' K beta / 2 - target' beta  with  low <= beta <= high,  keeping each group's sum
 * of beta as it is at the start. In LIBSVM's terms beta is y alpha, and the slope, target - K beta,
 * is -y G. The gap is the largest slope among the variables that can rise, less the smallest among
 * those of the same group that can fall. The caller owns all arrays. */
struct program {
    int32_t count;
    int32_t *row;   /* of the data; two variables may share one */
    uint8_t *group; /* 0 or 1 for the nu types; NULL if there is one group */
    double *low, *high, *target;
    double *beta; /* a feasible start, and then the solution */

    int64_t step_limit; /* if not 0, a lower limit than that of the options */

    /* Rows at which to evaluate the solution, such as a held-out fold; there may be none. */
    struct row_list probe;
    double *probe_sums; /* out: K(probe, row) beta, with no rho taken off */

    /* Results. level[g] is the slope that the free variables of group g share: LIBSVM's -rho. With
     * none free it is the middle of the range that the others allow, or that range's finite end. */
    double level[2];
    double objective; /* only if the context has a log, which is all that it is for */
    double gap;
    int64_t steps;
    enum outcome outcome;
};

struct solver_options {
    double tolerance;
    bool shrinking;
    int64_t step_limit; /* for each program; 0 for the default */
    double deadline;    /* on clock_seconds(); 0 for none */

    /* The whole job, over all calls of solver_run(), for the choice of device and for progress. */
    int64_t programs;
    double mean_rows; /* in a program */
    const char *phase;
};

struct solver;

/* x and the context must outlive the solver. Rows of a precomputed kernel must have been checked:
 * each has 0:serial first, with a whole serial from 1 up, and absent entries count as zeros. */
struct solver *solver_open(clsvm_context *context, const struct csr *x, const struct kernel *kernel,
                           const struct solver_options *options, clsvm_error *error);

/* Keeps the resident matrix. Kernel values are shared among calls of solver_run() until then. */
void solver_set_gamma(struct solver *solver, double gamma);

/* Replaces the deadline of the options. */
void solver_set_deadline(struct solver *solver, double deadline);

/* Solves the programs side by side. Kernel values or solutions that overflow are an error. The
 * larger the batch the better, up to a few million variables in all. */
bool solver_run(struct solver *solver, struct program *programs, int32_t count, clsvm_error *error);

/* Kernel products among the rows of x, as in backend.h, from the kernel values that the solver has
 * at hand. They are about as exact as a solution, for weights of up to this 2-norm. */
struct product;
bool solver_multiply(struct solver *solver, const struct product *products, int32_t count,
                     double weight_norm, clsvm_error *error);

void solver_close(struct solver *solver);

#endif
