#include "solver/task.h"

#include "kernels/bounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
double knob(const char *n, double d)
{
    const char *e = getenv(n);
    return e ? atof(e) : d;
}

/* A variable at a bound stays active while its slope is within this share of the gap from the
 * level. LIBSVM's rule comes to about a half; a mistake here costs only a later pass. */
static double WANTED_BAND = 0.25;

/* A task's arrays, for each variable. */
enum {
    DOUBLES = 8,
    VARIABLE_BYTES = DOUBLES * sizeof(double) + 2 * sizeof(int32_t) + 1
};

static size_t array_bytes(const struct program *program)
{
    return ROUND_UP((size_t)program->count * VARIABLE_BYTES, sizeof(double));
}

static void place_task(struct task *task, struct program *program, double *doubles)
{
    size_t count = (size_t)program->count;
    *task = (struct task){.program = program};
    double **arrays[DOUBLES] = {&task->slope,       &task->doubt,       &task->pass_beta,
                                &task->left_at,     &task->low,         &task->high,
                                &task->active.beta, &task->active.slope};
    for (size_t a = 0; a < DOUBLES; a++)
        *arrays[a] = doubles + a * count;
    task->variable = (int32_t *)(doubles + DOUBLES * count);
    task->row = task->variable + count;
    task->group = (uint8_t *)(task->row + count);

    task->active.groups = program->group ? 2 : 1;
    task->active.row = task->row;
    task->active.group = task->group;
    task->active.low = task->low;
    task->active.high = task->high;
}

struct task *tasks_new(struct program *programs, int32_t count, struct pool *pool)
{
    WANTED_BAND = knob("BAND", 0.25);
    size_t bytes = 0;
    for (int32_t t = 0; t < count; t++)
        bytes += array_bytes(&programs[t]);
    struct task *tasks = TAKE(pool, struct task, count);
    double *arrays = pool_take(pool, bytes, 1);
    for (int32_t t = 0; tasks && arrays && t < count; t++) {
        place_task(&tasks[t], &programs[t], arrays);
        arrays += array_bytes(&programs[t]) / sizeof(double);
    }
    return tasks;
}

void task_begin(struct task *task)
{
    struct program *program = task->program;
    bool at_zero = true;
    for (int32_t v = 0; v < program->count; v++)
        at_zero &= program->beta[v] == 0;
    for (int32_t v = 0; v < program->count; v++) {
        task->slope[v] = program->target[v];
        task->doubt[v] = at_zero ? 0 : INFINITY;
    }
    program->steps = 0;
    program->outcome = OUTCOME_SOLVED;
    task_survey(task);
}

static double middle_of(double top, double bottom)
{
    if (isfinite(top) && isfinite(bottom))
        return top / 2 + bottom / 2;
    return isfinite(top) ? top : isfinite(bottom) ? bottom : 0;
}

/* `group` may be NULL. */
static bool find_standing(struct standing *standing, const struct subproblem *variables)
{
    const double *beta = variables->beta, *low = variables->low, *high = variables->high;
    const uint8_t *group = variables->groups > 1 ? variables->group : NULL;
    double poison = 0;
    *standing = (struct standing){.gap = 0};
    for (int g = 0; g < variables->groups; g++) {
        double top = -INFINITY, bottom = INFINITY, free_sum = 0, free_count = 0;
        for (int32_t v = 0; v < variables->count; v++) {
            if (group && group[v] != g)
                continue;
            /* Tables in place of branches, which the signs of the variables would defeat. */
            static const double BARRED[2] = {INFINITY, 0};
            int freedom = freedom_of(beta[v], low[v], high[v], 0);
            double slope = variables->slope[v], is_free = freedom == (CAN_RISE(0) | CAN_FALL(0));
            top = MAX(top, slope - BARRED[(freedom & CAN_RISE(0)) != 0]);
            bottom = MIN(bottom, slope + BARRED[(freedom & CAN_FALL(0)) != 0]);
            free_sum += is_free * slope;
            free_count += is_free;
        }
        standing->top[g] = top;
        standing->bottom[g] = bottom;
        standing->level[g] = free_count > 0 ? free_sum / free_count : middle_of(top, bottom);
        standing->gap = MAX(standing->gap, top - bottom);
        poison += free_sum; /* zero times a slope that is not finite is NaN */
    }
    return isfinite(poison);
}

bool task_survey(struct task *task)
{
    const struct program *program = task->program;
    struct subproblem all = {.count = program->count,
                             .groups = task->active.groups,
                             .group = program->group,
                             .low = program->low,
                             .high = program->high,
                             .beta = program->beta,
                             .slope = task->slope};
    return find_standing(&task->standing, &all);
}

static int group_of(const struct program *program, int32_t variable)
{
    return program->group ? program->group[variable] : 0;
}

static inline bool is_wanted(const struct standing *standing, int group, int freedom, double slope,
                             double doubt, double tolerance)
{
    /* Once the gap is closed, whatever could open it again or move the level is wanted. */
    double band = standing->gap > tolerance ? WANTED_BAND * standing->gap : INFINITY;
    double top = standing->top[group], bottom = standing->bottom[group];
    double rise_from = MAX(standing->level[group] - band, MIN(top, bottom));
    double fall_from = MIN(standing->level[group] + band, MAX(top, bottom));
    return (((freedom & CAN_RISE(0)) != 0) & (slope + doubt >= rise_from)) |
           (((freedom & CAN_FALL(0)) != 0) & (slope - doubt <= fall_from));
}

static inline int freedom_in(const struct program *program, int32_t v)
{
    return freedom_of(program->beta[v], program->low[v], program->high[v], 0);
}

bool task_wants(const struct task *task, int32_t variable, double doubt, double tolerance)
{
    return is_wanted(&task->standing, group_of(task->program, variable),
                     freedom_in(task->program, variable), task->slope[variable], doubt, tolerance);
}

static void begin_pass(struct task *task)
{
    size_t bytes = (size_t)task->program->count * sizeof(double);
    memcpy(task->pass_beta, task->program->beta, bytes);
    memset(task->left_at, 0, bytes);
    task->active.count = task->idle_epochs = 0;
    task->drift = task->path = task->work = 0;
    task->moves = 0;
    task->entry_gap = task->standing.gap;
}

static inline void activate(struct task *task, int32_t v)
{
    const struct program *program = task->program;
    int32_t a = task->active.count++;
    task->variable[a] = v;
    task->row[a] = program->row[v];
    task->group[a] = (uint8_t)group_of(program, v);
    task->low[a] = program->low[v];
    task->high[a] = program->high[v];
    task->active.beta[a] = program->beta[v];
    task->active.slope[a] = task->slope[v];
}

void task_activate_all(struct task *task)
{
    begin_pass(task);
    for (int32_t v = 0; v < task->program->count; v++)
        activate(task, v);
}

void task_activate_wanted(struct task *task, double tolerance)
{
    begin_pass(task);
    for (int32_t v = 0; v < task->program->count; v++)
        if (task_wants(task, v, 0, tolerance))
            activate(task, v);
}

void task_activate_sample(struct task *task, int32_t count)
{
    const struct program *program = task->program;
    int64_t sides[2] = {0}, credit[2] = {0};
    for (int32_t v = 0; v < program->count; v++)
        sides[freedom_in(program, v) & CAN_RISE(0)]++;
    begin_pass(task);
    for (int32_t v = 0; v < program->count; v++) {
        int side = freedom_in(program, v) & CAN_RISE(0);
        credit[side] += count / 2;
        if (credit[side] >= sides[side]) {
            credit[side] -= sides[side];
            activate(task, v);
        }
    }
}

bool task_absorb(struct task *task)
{
    struct program *program = task->program;
    const struct subproblem *active = &task->active;
    double squared_drift = 0, descent = 0, path = 0;
    for (int32_t a = 0; a < active->count; a++) {
        int32_t v = task->variable[a];
        double change = active->beta[a] - program->beta[v];
        double level = task->standing.level[task->group[a]]; /* the changes sum to zero */
        squared_drift += change * (task->slope[v] - active->slope[a]);
        descent += change * ((task->slope[v] - level) + (active->slope[a] - level));
        path += change * change;
        program->beta[v] = active->beta[a];
        task->slope[v] = active->slope[a];
    }
    task->drift += sqrt(MAX(squared_drift, 0) + task->noise * path);
    task->path += path;
    task->moves += active->moves;
    task->idle_epochs = descent > 0 ? 0 : task->idle_epochs + 1;
    program->steps += active->steps;
    return find_standing(&task->standing, active);
}

void task_shrink(struct task *task, double tolerance)
{
    struct subproblem *active = &task->active;
    const struct standing standing = task->standing;
    int32_t kept = 0;
    for (int32_t a = 0; a < active->count; a++) {
        int freedom = freedom_of(active->beta[a], task->low[a], task->high[a], 0);
        bool wanted = is_wanted(&standing, task->group[a], freedom, active->slope[a], 0, tolerance);
        task->left_at[task->variable[a]] = task->drift;
        task->variable[kept] = task->variable[a];
        task->row[kept] = task->row[a];
        task->group[kept] = task->group[a];
        task->low[kept] = task->low[a];
        task->high[kept] = task->high[a];
        active->beta[kept] = active->beta[a];
        active->slope[kept] = active->slope[a];
        kept += wanted;
    }
    active->count = kept;
}

int32_t task_violators(const struct task *task, double tolerance)
{
    const struct subproblem *active = &task->active;
    int32_t count = 0;
    for (int32_t a = 0; a < active->count; a++) {
        double excess = active->slope[a] - task->standing.level[task->group[a]];
        count += ((excess > tolerance / 2) & (active->beta[a] < task->high[a])) |
                 ((excess < -tolerance / 2) & (active->beta[a] > task->low[a]));
    }
    return count;
}

double task_travel(const struct task *task)
{
    double sum = 0;
    for (int32_t v = 0; v < task->program->count; v++) {
        double change = task->program->beta[v] - task->pass_beta[v];
        sum += change * change;
    }
    return sqrt(MAX(sum, task->path));
}

void task_settle(struct task *task, double reach)
{
    double rounding = task->noise * task_travel(task);
    for (int32_t a = 0; a < task->active.count; a++)
        task->left_at[task->variable[a]] = task->drift;
    for (int32_t v = 0; v < task->program->count; v++) {
        double missed = task->drift - task->left_at[v];
        task->doubt[v] += rounding + (missed > 0 ? missed * reach : 0);
    }
}

void task_report(const struct task *task)
{
    struct program *program = task->program;
    program->objective = 0;
    for (int32_t v = 0; v < program->count; v++)
        if (program->beta[v] != 0)
            program->objective -= program->beta[v] * (program->target[v] + task->slope[v]) / 2;
    program->level[0] = task->standing.level[0];
    program->level[1] = task->standing.level[1];
    program->gap = task->standing.gap;
}
