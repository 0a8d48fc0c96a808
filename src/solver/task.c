#include "solver/task.h"

#include <math.h>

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
    VARIABLE_BYTES = DOUBLES * sizeof(double) + 2 * sizeof(int32_t) + 3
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
    task->state = task->group + count;
    task->active_state = task->state + count;

    task->active.groups = program->group ? 2 : 1;
    task->active.row = task->row;
    task->active.group = task->group;
    task->active.low = task->low;
    task->active.high = task->high;
}

struct task *tasks_new(struct program *programs, int32_t count, struct arena *arena,
                       clsvm_error *error)
{
    size_t bytes = (size_t)count * sizeof(struct task);
    for (int32_t t = 0; t < count; t++)
        bytes += array_bytes(&programs[t]);
    struct task *tasks = arena_room(arena, bytes, error);
    if (!tasks)
        return NULL;
    double *arrays = (double *)(tasks + count);
    for (int32_t t = 0; t < count; t++) {
        place_task(&tasks[t], &programs[t], arrays);
        arrays += array_bytes(&programs[t]) / sizeof(double);
    }
    return tasks;
}

static int group_of(const struct program *program, int32_t variable)
{
    return program->group ? program->group[variable] : 0;
}

void task_begin(struct task *task)
{
    struct program *program = task->program;
    const double *beta = program->beta;
    int32_t vectors = 0;
    double squares = 0;
    for (int32_t v = 0; v < program->count; v++) {
        vectors += beta[v] != 0;
        squares += beta[v] * beta[v];
    }
    task->vectors = vectors;
    task->size = sqrt(squares);
    for (int32_t v = 0; v < program->count; v++) {
        task->slope[v] = program->target[v];
        task->doubt[v] = vectors == 0 ? 0 : INFINITY;
        task->left_at[v] = 0;
        task->state[v] = state_of(beta[v], program->low[v], program->high[v], group_of(program, v));
    }
    program->steps = 0;
    program->outcome = OUTCOME_SOLVED;
    task_survey(task);
    task->first_gap = task->standing.gap;
}

static struct slopes all_slopes(const struct task *task)
{
    return (struct slopes){task->program->count, task->active.groups, task->state, task->slope};
}

static struct slopes active_slopes(const struct task *task)
{
    return (struct slopes){task->active.count, task->active.groups, task->active_state,
                           task->active.slope};
}

bool task_survey(struct task *task)
{
    return find_standing(&task->standing, all_slopes(task));
}

void task_adopt_slopes(struct task *task)
{
    for (int32_t a = 0; task->running && a < task->active.count; a++)
        task->active.slope[a] = task->slope[task->variable[a]];
    find_standing(&task->standing, task->running ? active_slopes(task) : all_slopes(task));
}

int32_t task_violators(const struct task *task, double tolerance)
{
    return count_violators(&task->standing, active_slopes(task), tolerance / 2);
}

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
    double violators = count_violators(&task->standing, all_slopes(task), task->standing.gap / 16);
    return band * MIN(sqrt(violators / (FEW_VIOLATORS * task->vectors)), 1);
}

struct wanted task_wanted(const struct task *task, double tolerance)
{
    return wanted_within(&task->standing, band_between_passes(task, tolerance));
}

int32_t task_list_suspects(struct task *task, const struct wanted *wanted, double trusted,
                           double slack)
{
    const struct slopes all = all_slopes(task);
    int32_t count = 0;
    for (int32_t v = 0; v < all.count; v++) {
        task->variable[count] = v;
        count += (task->doubt[v] > trusted) &
                 is_wanted(wanted, all.state[v], all.slope[v], task->doubt[v] + slack);
    }
    return count;
}

static void begin_pass(struct task *task)
{
    task->active.count = task->idle_epochs = task->noisy_epochs = task->streak = 0;
    task->descent = task->drift = task->path = task->travel = task->work = 0;
    task->moves = 0;
    task->sampled = false;
    task->entry_gap = task->halved_gap = task->standing.gap;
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
    task->active_state[a] = task->state[v];
    task->active.beta[a] = task->pass_beta[v] = program->beta[v];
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
    const struct wanted wanted = task_wanted(task, tolerance);
    const struct slopes all = all_slopes(task);
    int32_t count = 0;
    for (int32_t v = 0; v < all.count; v++) {
        task->variable[count] = v;
        count += is_wanted(&wanted, all.state[v], all.slope[v], 0);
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
        sides[task->state[v] & CAN_RISE(0)]++;
    begin_pass(task);
    for (int32_t v = 0; v < program->count; v++) {
        int side = task->state[v] & CAN_RISE(0);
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
    double squared_drift = 0, descent = 0, path = 0, travel = 0, size = task->size * task->size;
    for (int32_t a = 0; a < active->count; a++) {
        int32_t v = task->variable[a];
        double change = active->beta[a] - program->beta[v];
        double level = task->standing.level[task->group[a]]; /* the changes sum to zero */
        squared_drift += change * (task->slope[v] - active->slope[a]);
        descent += change * ((task->slope[v] - level) + (active->slope[a] - level));
        path += change * change;
        travel += change * (change + 2 * (program->beta[v] - task->pass_beta[v]));
        size += active->beta[a] * active->beta[a] - program->beta[v] * program->beta[v];
        task->vectors += (active->beta[a] != 0) - (program->beta[v] != 0);
        program->beta[v] = active->beta[a];
        task->slope[v] = active->slope[a];
        task->state[v] = task->active_state[a] =
            state_of(active->beta[a], task->low[a], task->high[a], task->group[a]);
    }
    task->drift += sqrt(MAX(squared_drift, 0) + task->noise * path);
    task->size = sqrt(MAX(size, 0));
    task->path += path;
    task->travel += travel;
    task->moves += active->moves;
    task->descent += descent;
    program->steps += active->steps;
    return find_standing(&task->standing, active_slopes(task));
}

double task_refresh(struct task *task, double doubt, double stale)
{
    double largest = 0;
    for (int32_t a = 0; a < task->request.at.count; a++) {
        int32_t v = task->variable[a];
        double slope = task->program->target[v] - task->request.sums[a];
        largest = MAX(largest, task->doubt[v] <= stale ? fabs(slope - task->slope[v]) : 0);
        task->slope[v] = slope;
        task->doubt[v] = doubt;
    }
    return largest;
}

void task_shrink(struct task *task, double tolerance)
{
    struct subproblem *active = &task->active;
    const struct wanted slopes = wanted_within(&task->standing, band_of(task, tolerance));
    int32_t kept = 0;
    for (int32_t a = 0; a < active->count; a++) {
        bool wanted = is_wanted(&slopes, task->active_state[a], active->slope[a], 0);
        wanted |= active->beta[a] != task->last_beta[task->variable[a]]; /* it has just leapt */
        task->left_at[task->variable[a]] = task->drift;
        task->variable[kept] = task->variable[a];
        task->row[kept] = task->row[a];
        task->group[kept] = task->group[a];
        task->active_state[kept] = task->active_state[a];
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
    double drift = task->drift, rounding = task->noise * sqrt(MAX(task->travel, task->path));
    for (int32_t a = 0; a < task->active.count; a++)
        task->left_at[task->variable[a]] = drift;
    for (int32_t v = 0; v < task->program->count; v++) {
        task->doubt[v] += rounding + (drift - task->left_at[v]) * reach;
        task->left_at[v] = 0;
    }
}

void task_report(const struct task *task, bool with_objective)
{
    struct program *program = task->program;
    program->objective = 0;
    for (int32_t v = 0; with_objective && v < program->count; v++)
        if (program->beta[v] != 0)
            program->objective -= program->beta[v] * (program->target[v] + task->slope[v]) / 2;
    program->level[0] = task->standing.level[0];
    program->level[1] = task->standing.level[1];
    program->gap = task->standing.gap;
}
