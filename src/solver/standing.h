/* Where the slopes of some variables stand, and which of those variables the next steps may want.
 *
 * These loops run over all variables many times, so they read only a slope and a byte of state for
 * each, and use tables in place of branches, which the signs of the variables would defeat. */
#ifndef CLSVM_SOLVER_STANDING_H
#define CLSVM_SOLVER_STANDING_H

#include "kernels/bounds.h"

#include <stdbool.h>
#include <stdint.h>

/* A state is a variable's freedom, as in group 0, with its group above that. */
enum {
    FREEDOMS = 4,
    STATES = 2 * FREEDOMS
};

static inline uint8_t state_of(double beta, double low, double high, int group)
{
    return (uint8_t)(freedom_of(beta, low, high, 0) + group * FREEDOMS);
}

struct slopes {
    int32_t count, groups;
    const uint8_t *state;
    const double *slope;
};

/* Arrays are by group. */
struct standing {
    double top[2];    /* the largest slope that can rise, or -infinity */
    double bottom[2]; /* the smallest slope that can fall, or infinity */
    double level[2];
    double gap;
};

/* False if a slope is not finite. */
bool find_standing(struct standing *standing, struct slopes slopes);

/* How many lie on the wrong side of the level by more than the margin. */
int32_t count_violators(const struct standing *standing, struct slopes slopes, double margin);

/* The slopes at which a variable is wanted, by its state: at or above `from`, or at or below `to`.
 */
struct wanted {
    double from[STATES], to[STATES];
};

/* Those that have a partner to step with, unless they are further from the level than the band. */
struct wanted wanted_within(const struct standing *standing, double band);

static inline bool is_wanted(const struct wanted *wanted, uint8_t state, double slope, double doubt)
{
    return (slope + doubt >= wanted->from[state]) | (slope - doubt <= wanted->to[state]);
}

#endif
