#include "solver/task.h"

#include "kernels/bounds.h"

#include <math.h>
#include <string.h>

/* A variable at a bound stays active while its slope is within this share of the gap from the
 * level. LIBSVM's rule comes to about a half; a mistake here costs only a later pass. */
static const double WANTED_BAND = 0.4;

/* The outliers that a sample leaves out make the gap after it large, though its boundary is good.
 * So the band is then no wider than this share of the first gap. */
static const double SAMPLED_BAND = 0.2;

/* When the violators are fewer than this share of the support vectors, mending them moves the other
 * slopes less, as the root of their number, and the band narrows with it. */
static const double FEW_VIOLATORS = 0.1;

/* A task's arrays, for each variable. */
enum {
    DOUBLES = 10,
    VARIABLE_BYTES = DOUBLES * sizeof(double) + 2 * sizeof(int32_t) + 1
};

static size_t array_bytes(const struct program *program)
{
    return ROUND_UP((size_t)program->count * VARIABLE_BYTES, sizeof(double));
}

static void place_task(struct task *task, struct program *program, double *doubles)
{
    size_t count = (size_t)program->count;
    *task = (struct task){.program = program, .table_at = NO_TABLE};
    double **arrays[DOUBLES] = {
        &task->slope,      &task->doubt, &task->pass_beta, &task->left_at,     &task->last_beta,
        &task->last_slope, &task->low,   &task->high,      &task->active.beta, &task->active.slope};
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
    for (int32_t v = 0; v < program->count; v++) {
        task->vectors += program->beta[v] != 0;
        task->size += program->beta[v] * program->beta[v];
    }
    task->size = sqrt(task->size);
    for (int32_t v = 0; v < program->count; v++) {
        task->slope[v] = program->target[v];

        task->doubt[v] = task->vectors == 0 ? 0 : INFINITY;
    }
    program->steps = 0;
    program->outcome = OUTCOME_SOLVED;
    task_survey(task);
    task->first_gap = task->standing.gap;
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

static struct subproblem all_variables(const struct task *task)
{
    const struct program *program = task->program;
    return (struct subproblem){.count = program->count,
                               .groups = task->active.groups,
                               .group = program->group,
                               .low = program->low,
                               .high = program->high,
                               .beta = program->beta,
                               .slope = task->slope};
}

bool task_survey(struct task *task)
{
    struct subproblem all = all_variables(task);
    return find_standing(&task->standing, &all);
}

static int32_t count_violators(const struct subproblem *variables, const struct standing *standing,
                               double tolerance)
{
    int32_t count = 0;
    for (int32_t v = 0; v < variables->count; v++) {
        double excess =
            variables->slope[v] - standing->level[variables->groups > 1 ? variables->group[v] : 0];
        count += ((excess > tolerance / 2) & (variables->beta[v] < variables->high[v])) |
                 ((excess < -tolerance / 2) & (variables->beta[v] > variables->low[v]));
    }
    return count;
}

int32_t task_violators(const struct task *task, double tolerance)
{
    return count_violators(&task->active, &task->standing, tolerance);
}

static int group_of(const struct program *program, int32_t variable)
{
    return program->group ? program->group[variable] : 0;
}

/* The slopes from which a variable is wanted, by its group and freedom: at or above `from`, or at
 * or below `to`. A table, because branches on the freedom cannot be predicted. */
struct wanted {
    double from[2][4], to[2][4];
};

/* How far from the level a slope may lie and still be wanted. Once the gap is closed, whatever
 * could open it again or move the level is. */
static double band_of(const struct task *task, double tolerance)
{
    return task->standing.gap > tolerance ? WANTED_BAND * task->standing.gap : INFINITY;
}

/* Between passes the gap is that of a few outliers, and says less about what is to come. */
static double band_between_passes(const struct task *task, double tolerance)
{
    double band = band_of(task, tolerance);
    if (isinf(band) || task->vectors == 0)
        return band;
    if (task->sampled)
        return MIN(band, SAMPLED_BAND * task->first_gap);
    struct subproblem all = all_variables(task);
    double violators = count_violators(&all, &task->standing, task->standing.gap / 8);
    return band * MIN(sqrt(violators / (FEW_VIOLATORS * task->vectors)), 1);
}

static struct wanted wanted_slopes(const struct standing *standing, double band)
{
    struct wanted wanted;
    for (int g = 0; g < 2; g++) {
        double top = standing->top[g], bottom = standing->bottom[g], level = standing->level[g];
        for (int freedom = 0; freedom < 4; freedom++) {
            wanted.from[g][freedom] =
                freedom & CAN_RISE(0) ? MAX(level - band, MIN(top, bottom)) : NAN;
            wanted.to[g][freedom] =
                freedom & CAN_FALL(0) ? MIN(level + band, MAX(top, bottom)) : NAN;
        }
    }
    return wanted;
}

static inline bool is_wanted(const struct wanted *wanted, int group, int freedom, double slope,
                             double doubt)
{
    return (slope + doubt >= wanted->from[group][freedom]) |
           (slope - doubt <= wanted->to[group][freedom]);
}

static inline int freedom_in(const struct program *program, int32_t v)
{
    return freedom_of(program->beta[v], program->low[v], program->high[v], 0);
}

int32_t task_list_suspects(struct task *task, double trusted, double tolerance)
{
    const struct program program = *task->program;
    const struct wanted wanted =
        wanted_slopes(&task->standing, band_between_passes(task, tolerance));
    int32_t count = 0;
    for (int32_t v = 0; v < program.count; v++) {
        task->variable[count] = v;
        count += (task->doubt[v] > trusted) & is_wanted(&wanted, group_of(&program, v),
                                                        freedom_in(&program, v), task->slope[v],
                                                        task->doubt[v]);
    }
    return count;
}

static void begin_pass(struct task *task)
{
    size_t bytes = (size_t)task->program->count * sizeof(double);
    memcpy(task->pass_beta, task->program->beta, bytes);
    memset(task->left_at, 0, bytes);
    task->active.count = task->idle_epochs = task->streak = 0;
    task->descent = 0;
    task->drift = task->path = task->work = 0;
    task->moves = 0;
    task->sampled = false;
    task->entry_gap = task->standing.gap;
}

static inline void activate(struct task *task, int32_t v)
{
    const struct program *program = task->program;
    int32_t a = task->active.count++;
    task->variable[a] = v;
    task->row[a] = task_row(task, v);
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
    const struct program program = *task->program;
    const struct wanted wanted =
        wanted_slopes(&task->standing, band_between_passes(task, tolerance));
    int32_t count = 0;
    for (int32_t v = 0; v < program.count; v++) {
        task->variable[count] = v;
        count +=
            is_wanted(&wanted, group_of(&program, v), freedom_in(&program, v), task->slope[v], 0);
    }
    begin_pass(task);
    for (int32_t a = 0; a < count; a++)
        activate(task, task->variable[a]);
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
    task->sampled = true;
}

bool task_absorb(struct task *task)
{
    struct program *program = task->program;
    const struct subproblem *active = &task->active;
    double squared_drift = 0, descent = 0, path = 0, size = task->size * task->size;
    for (int32_t a = 0; a < active->count; a++) {
        int32_t v = task->variable[a];
        double change = active->beta[a] - program->beta[v];
        double level = task->standing.level[task->group[a]]; /* the changes sum to zero */
        squared_drift += change * (task->slope[v] - active->slope[a]);
        descent += change * ((task->slope[v] - level) + (active->slope[a] - level));
        path += change * change;
        size += active->beta[a] * active->beta[a] - program->beta[v] * program->beta[v];
        task->vectors += (active->beta[a] != 0) - (program->beta[v] != 0);
        program->beta[v] = active->beta[a];
        task->slope[v] = active->slope[a];
    }
    task->drift += sqrt(MAX(squared_drift, 0) + task->noise * path);
    task->size = sqrt(MAX(size, 0));
    task->path += path;
    task->moves += active->moves;
    task->descent += descent;
    program->steps += active->steps;
    return find_standing(&task->standing, active);
}

double task_refresh(struct task *task, double doubt)
{
    double largest = 0;
    for (int32_t a = 0; a < task->request.at.count; a++) {
        int32_t v = task->variable[a];
        double slope = task->program->target[v] - task->request.sums[a];
        largest = MAX(largest, fabs(slope - task->slope[v]));
        task->slope[v] = slope;
        task->doubt[v] = doubt;
    }

    return largest;
}

void task_shrink(struct task *task, double tolerance)
{
    struct subproblem *active = &task->active;
    const struct wanted slopes = wanted_slopes(&task->standing, band_of(task, tolerance));
    int32_t kept = 0;
    for (int32_t a = 0; a < active->count; a++) {
        int freedom = freedom_of(active->beta[a], task->low[a], task->high[a], 0);
        bool wanted = is_wanted(&slopes, task->group[a], freedom, active->slope[a], 0);
        wanted |= active->beta[a] != task->last_beta[task->variable[a]]; /* it has just leapt */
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

void task_settle(struct task *task, double reach)
{
    const double *beta = task->program->beta;
    double travel = 0;
    for (int32_t v = 0; v < task->program->count; v++) {
        travel += (beta[v] - task->pass_beta[v]) * (beta[v] - task->pass_beta[v]);
    }
    double rounding = task->noise * sqrt(MAX(travel, task->path));
    for (int32_t a = 0; a < task->active.count; a++)
        task->left_at[task->variable[a]] = task->drift;
    for (int32_t v = 0; v < task->program->count; v++) {
        double missed = task->drift - task->left_at[v];
        task->doubt[v] += rounding + missed * reach;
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
