/* The host's record of one program while it is being solved.
 *
 * Only the active variables go to the back end, so only their slopes are kept up. Every slope
 * therefore comes with a doubt: a bound on how far staleness and rounding have taken it from the
 * truth. A slope is computed afresh only if its doubt is large enough to matter. */
#ifndef CLSVM_SOLVER_TASK_H
#define CLSVM_SOLVER_TASK_H

#include "backend/backend.h"
#include "solver/solver.h"

/* Where the slopes of some variables stand. Arrays are by group. */
struct standing {
    double top[2];    /* the largest slope that can rise, or -infinity */
    double bottom[2]; /* the smallest slope that can fall, or infinity */
    double level[2];
    double gap;
};

/* A wish for K beta at some rows of the data. */
struct sum_request {
    struct row_list rows; /* none if there is no wish */
    double *sums;
    bool exact; /* in double, whatever the precision of the rounds */
};

struct task {
    struct program *program;

    /* By variable of the program. */
    double *slope, *doubt;
    double *pass_beta; /* beta when the pass began */
    double *left_at;   /* the drift when the variable was last active */

    /* The active variables, compacted. `active` points into these arrays. */
    struct subproblem active;
    int32_t *variable, *row;
    uint8_t *group;
    double *low, *high;

    struct standing standing; /* of the active variables in a pass, and of all between passes */

    struct sum_request request;

    /* The current pass. */
    double drift;        /* a bound on how far the weight vector has moved */
    double path;         /* the sum of the squared changes of beta, epoch by epoch */
    double entry_gap;    /* the gap at which it began */
    double work;         /* spent on it, in the units of entry_cost() */
    int64_t moves;       /* made in it */
    int32_t idle_epochs; /* in a row that did not lower the objective */

    double noise;     /* the error of a slope for each unit of the 2-norm of beta */
    bool calibrated;  /* the noise was measured, not estimated */
    int32_t setbacks; /* how often exact slopes have undone a solution */
    bool running;     /* its pass is not over */
    bool overflowed;  /* a slope is not finite */
    bool finished;
};

/* A task for each program. Ask pool_ok() before using them. */
struct task *tasks_new(struct program *programs, int32_t count, struct pool *pool);

/* Sets the slopes as they are at beta = 0, and in doubt unless beta is that. */
void task_begin(struct task *task);

/* Sets the standing from all variables. False if a slope is not finite. */
bool task_survey(struct task *task);

/* Whether a variable could have a part in the next steps, if its slope is off by `doubt`. */
bool task_wants(const struct task *task, int32_t variable, double doubt, double tolerance);

/* The ways to begin a pass: with all variables, with those that are wanted, or with about `count`
 * spread evenly over those that can rise and those that can fall. */
void task_activate_all(struct task *task);
void task_activate_wanted(struct task *task, double tolerance);
void task_activate_sample(struct task *task, int32_t count);

/* Takes in what the back end did to the active variables. False if a slope is not finite. */
bool task_absorb(struct task *task);

/* Drops the active variables that are no longer wanted. */
void task_shrink(struct task *task, double tolerance);

/* How many active variables lie on the wrong side of the level by more than the tolerance. */
int32_t task_violators(const struct task *task, double tolerance);

/* The size of the pass's change of beta, as rounding errors see it. */
double task_travel(const struct task *task);

/* Ends a pass, adding to the doubts. `reach` is the most that a slope can change for each unit of
 * drift: infinite unless the kernel is positive semidefinite. */
void task_settle(struct task *task, double reach);

/* Fills in the program's results. */
void task_report(const struct task *task);

#endif
