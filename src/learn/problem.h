/* The five SVM types, each as a quadratic program for the solver. */
#ifndef CLSVM_LEARN_PROBLEM_H
#define CLSVM_LEARN_PROBLEM_H

#include "data/dataset.h"
#include "data/model.h"
#include "solver/solver.h"

/* One pair of classes, or all rows of a type that has no classes. */
struct problem {
    clsvm_type type;
    int32_t rows[2]; /* on the positive side and on the negative; the latter 0 without classes */
    double cost[2];  /* the bound on a side's rows of weight 1 */
    double nu, tube;
};

/* The decision value is  scale * K beta - rho. */
struct solution {
    double scale, rho, objective;
    double margin;  /* nu-SVC only: half the distance between the two sides' levels */
    double derived; /* what LIBSVM's log gives: nu for a given C, or C or epsilon for a given nu */
    int32_t vectors, bounded;
};

static inline int variables_per_row(clsvm_type type)
{
    return is_regression(type) ? 2 : 1;
}

static inline bool has_two_groups(clsvm_type type)
{
    return type == CLSVM_NU_SVC || type == CLSVM_NU_SVR;
}

/* Fills in a program whose first variables already name the rows, positive side first. A nu that is
 * infeasible counts as the largest feasible one. */
void problem_pose(const struct problem *problem, const clsvm_data *data, struct program *program);

/* Starts a posed program from the solution that it had with C smaller by `growth`. */
void problem_warm_start(const struct problem *problem, struct program *program, const double *beta,
                        double growth);

/* Whether a solved nu-SVC has no margin by which its solution could be scaled. */
bool problem_lacks_margin(const struct problem *problem, const struct program *program,
                          double tolerance);

/* Multiplies nu-SVC's bounds and solution. That changes nothing but the meaning of the tolerance,
 * which is as if divided by the factor. */
void problem_magnify(struct problem *problem, struct program *program, double factor);

struct solution problem_read(const struct problem *problem, const clsvm_data *data,
                             const struct program *program);

/* The unscaled coefficient of the row at this position. */
static inline double coefficient_at(const struct problem *problem, const struct program *program,
                                    int32_t position)
{
    double beta = program->beta[position];
    return is_regression(problem->type) ? beta + program->beta[problem->rows[0] + position] : beta;
}

/* Writes LIBSVM's lines on one problem. */
void problem_log(clsvm_context *context, const struct problem *problem,
                 const struct program *program, const struct solution *solution);

#endif
