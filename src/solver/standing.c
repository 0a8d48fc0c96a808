#include "solver/standing.h"

#include "base/arith.h"

#include <math.h>

static double middle_of(double top, double bottom)
{
    if (isfinite(top) && isfinite(bottom))
        return top / 2 + bottom / 2;
    return isfinite(top) ? top : isfinite(bottom) ? bottom : 0;
}

static bool find_group_standing(struct standing *standing, struct slopes slopes, int group)
{
    double no_rise[STATES], no_fall[STATES], is_free[STATES];
    for (int state = 0; state < STATES; state++) {
        int freedom = state / FREEDOMS == group ? state % FREEDOMS : 0;
        no_rise[state] = freedom & CAN_RISE(0) ? 0 : INFINITY;
        no_fall[state] = freedom & CAN_FALL(0) ? 0 : INFINITY;
        is_free[state] = freedom == (CAN_RISE(0) | CAN_FALL(0));
    }
    double top = -INFINITY, bottom = INFINITY, free_sum = 0, free_count = 0;
    for (int32_t v = 0; v < slopes.count; v++) {
        uint8_t state = slopes.state[v];
        top = MAX(top, slopes.slope[v] - no_rise[state]);
        bottom = MIN(bottom, slopes.slope[v] + no_fall[state]);
        free_sum += is_free[state] * slopes.slope[v];
        free_count += is_free[state];
    }
    standing->top[group] = top;
    standing->bottom[group] = bottom;
    standing->level[group] = free_count > 0 ? free_sum / free_count : middle_of(top, bottom);
    standing->gap = MAX(standing->gap, top - bottom);
    return isfinite(free_sum); /* zero times a slope that is not finite is NaN */
}

bool find_standing(struct standing *standing, struct slopes slopes)
{
    *standing = (struct standing){.gap = 0};
    bool finite = true;
    for (int group = 0; group < slopes.groups; group++)
        finite &= find_group_standing(standing, slopes, group);
    return finite;
}

/* No slope compares with a NaN. */
static struct wanted wanted_between(const double from[2], const double to[2])
{
    struct wanted wanted;
    for (int state = 0; state < STATES; state++) {
        wanted.from[state] = state & CAN_RISE(0) ? from[state / FREEDOMS] : NAN;
        wanted.to[state] = state & CAN_FALL(0) ? to[state / FREEDOMS] : NAN;
    }
    return wanted;
}

int32_t count_violators(const struct standing *standing, struct slopes slopes, double margin)
{
    const double *level = standing->level;
    const struct wanted wrong = wanted_between((double[]){level[0] + margin, level[1] + margin},
                                               (double[]){level[0] - margin, level[1] - margin});
    int32_t count = 0;
    for (int32_t v = 0; v < slopes.count; v++)
        count += is_wanted(&wrong, slopes.state[v], slopes.slope[v], 0);
    return count;
}

struct wanted wanted_within(const struct standing *standing, double band)
{
    double from[2], to[2];
    for (int g = 0; g < 2; g++) {
        from[g] = MAX(standing->level[g] - band, MIN(standing->top[g], standing->bottom[g]));
        to[g] = MIN(standing->level[g] + band, MAX(standing->top[g], standing->bottom[g]));
    }
    return wanted_between(from, to);
}
