#include "solver/refresh.h"

#include "solver/sums.h"

#include <float.h>
#include <math.h>

/* A slope whose doubt is below this share of the tolerance counts as right. Doubts are several
 * times the errors that occur, so the true gap is within a few percent of the reported one. */
static const double TRUSTED_SHARE = 0.25;

/* Noise is measured on one active variable in so many, within limits, and then set to a multiple of
 * their worst error. It always is if the estimate is CALIBRATE_FROM tolerances. */
enum {
    CALIBRATION_SPACING = 8,
    FEWEST_CALIBRATION_ROWS = 128,
    MOST_CALIBRATION_ROWS = 512,
    CALIBRATION_MARGIN = 6,
    CALIBRATE_FROM = 30
};

/* How far a slope can move when the weight vector moves by 1, by Cauchy and Schwarz. */
static double reach_of(const struct resident *resident)
{
    const struct kernel *kernel = &resident->kernel;
    bool semidefinite = kernel->type == CLSVM_LINEAR || kernel->type == CLSVM_RBF ||
                        (kernel->type == CLSVM_POLYNOMIAL && kernel->coef0 >= 0);
    return semidefinite ? sqrt(kernel_magnitude(kernel, resident->layout.largest_norm)) : DBL_MAX;
}

/* The error of a slope that is computed afresh in the wave's precision. */
static double fresh_noise(const struct wave *wave, const struct task *task)
{
    /* In double there is nothing better to compare with. */
    return wave->precision == PRECISION_FLOAT ? task_rounding(task) : 0;
}

static bool needs_exact_check(const struct wave *wave, const struct task *task)
{
    return 3 * fresh_noise(wave, task) > TRUSTED_SHARE * wave->options->tolerance;
}

/* A request for the variables listed in task->variable. Between passes the task's other active
 * arrays are free, and hold the rest of it. */
static struct sum_request request_for(struct task *task, int32_t count, bool exact)
{
    if (!exact)
        return (struct sum_request){SUMS_AT_VARIABLES, {task->variable, count}, task->active.slope};
    for (int32_t a = 0; a < count; a++)
        task->row[a] = task->program->row[task->variable[a]];
    return (struct sum_request){SUMS_EXACT, {task->row, count}, task->active.slope};
}

/* Stale slopes come first, in the wave's precision. Exact ones wait until rounding is what stands
 * between the task and its tolerance. */
static struct sum_request choose_refresh(const struct wave *wave, struct task *task)
{
    double tolerance = wave->options->tolerance, trusted = TRUSTED_SHARE * tolerance;
    double noise = fresh_noise(wave, task), gap = task->standing.gap;
    int32_t stale = task_list_suspects(task, MAX(3 * noise, trusted), 0, tolerance);
    bool exact = gap <= tolerance || (gap <= noise * (task->calibrated ? 4 : 0.25) &&
                                      task->program->outcome == OUTCOME_SOLVED);
    if (stale > 0 || !exact || !needs_exact_check(wave, task))
        return request_for(task, stale, false);
    /* Exact slopes move the standing a little. The slack takes along those that this would bring
     * up, which would otherwise cost a call of their own. */
    bool any = task_list_suspects(task, trusted, 0, tolerance) > 0;
    return request_for(task, any ? task_list_suspects(task, trusted, tolerance, tolerance) : 0,
                       true);
}

static void open_refresh(const struct wave *wave, struct task *task)
{
    task->request = choose_refresh(wave, task);
    if (task->request.at.count == 0) { /* so far the standing is that of the active variables */
        task_survey(task);
        task->request = choose_refresh(wave, task);
    }
}

/* New slopes move the standing, and with it the suspects. No slope comes up more than twice. */
static void continue_refresh(const struct wave *wave, struct task *task)
{
    const struct sum_request *request = &task->request;
    if (request->at.count == 0)
        return;
    bool exact = request->kind == SUMS_EXACT;
    double doubt = exact ? 0 : fresh_noise(wave, task), error = task_refresh(task, doubt);
    /* Rounding has misled the task if slopes that were kept up turn out wrong by as much as the gap
     * that the pass was to close. */
    if ((exact || task->active.count == task->program->count) &&
        error > MAX(task->entry_gap, wave->options->tolerance) / 2)
        task->setbacks++;
    task->overflowed = !task_survey(task);
    task->request = choose_refresh(wave, task);
}

static bool has_requests(const struct wave *wave)
{
    for (int32_t t = 0; t < wave->count; t++)
        if (wave->tasks[t].request.at.count > 0)
            return true;
    return false;
}

bool refresh_slopes(struct wave *wave, clsvm_error *error)
{
    each_open_task(wave, open_refresh);
    while (has_requests(wave)) {
        if (!compute_sums(wave, error))
            return false;
        each_open_task(wave, continue_refresh);
        if (!wave_is_finite(wave, error))
            return false;
    }
    return true;
}

/* The estimate of noise takes every kernel value to be as large as the largest. That is dear if it
 * puts many slopes in doubt, or calls for an exact check in which most rows take part. */
static bool worth_calibrating(const struct wave *wave, const struct task *task)
{
    double noise = fresh_noise(wave, task), tolerance = wave->options->tolerance;
    if (task->calibrated || task->active.count < CALIBRATION_SPACING * FEWEST_CALIBRATION_ROWS)
        return false;
    return noise > CALIBRATE_FROM * tolerance ||
           (needs_exact_check(wave, task) && task->vectors > task->program->count / 3 &&
            task->active.count > task->vectors / 2);
}

/* Some active slopes are computed in float and in double, and compared. */
static void request_rough_sample(const struct wave *wave, struct task *task)
{
    int32_t active = task->active.count;
    int32_t rows = worth_calibrating(wave, task)
                       ? MIN(active / CALIBRATION_SPACING, MOST_CALIBRATION_ROWS)
                       : 0;
    for (int32_t s = 0; s < rows; s++)
        task->row[s] = task->program->row[task->variable[(int64_t)s * active / rows]];
    task->request = (struct sum_request){SUMS_AT_ROWS, {task->row, rows}, task->active.slope};
}

static void request_exact_sample(const struct wave *wave, struct task *task)
{
    (void)wave;
    task->request.kind = SUMS_EXACT;
    task->request.sums = task->active.beta;
}

static void calibrate_and_settle(const struct wave *wave, struct task *task)
{
    if (task->request.at.count > 0) {
        double worst = 0;
        for (int32_t s = 0; s < task->request.at.count; s++)
            worst = MAX(worst, fabs(task->active.slope[s] - task->active.beta[s]));
        task->noise *= MIN(1, CALIBRATION_MARGIN * worst / fresh_noise(wave, task));
        task->calibrated = true;
    }
    task_settle(task, reach_of(wave->resident));
}

bool refresh_after_pass(struct wave *wave, clsvm_error *error)
{
    each_open_task(wave, request_rough_sample);
    if (!compute_sums(wave, error))
        return false;
    each_open_task(wave, request_exact_sample);
    if (!compute_sums(wave, error))
        return false;
    each_open_task(wave, calibrate_and_settle);
    return refresh_slopes(wave, error);
}

bool refresh_vectors(struct wave *wave, clsvm_error *error)
{
    for (struct task *task = wave->tasks; task < wave->tasks + wave->count; task++) {
        double trusted = MAX(3 * fresh_noise(wave, task), TRUSTED_SHARE * wave->options->tolerance);
        int32_t count = 0;
        for (int32_t v = 0; v < task->program->count; v++) {
            task->variable[count] = v;
            count += (task->program->beta[v] != 0) & (task->doubt[v] > trusted);
        }
        task->request = request_for(task, count, false);
    }
    if (!compute_sums(wave, error))
        return false;
    for (struct task *task = wave->tasks; task < wave->tasks + wave->count; task++)
        task_refresh(task, fresh_noise(wave, task));
    return true;
}

bool evaluate_probes(struct wave *wave, clsvm_error *error)
{
    for (struct task *task = wave->tasks; task < wave->tasks + wave->count; task++) {
        const struct program *program = task->program;
        /* The solution itself is right only to the tolerance, and doubts are generous. */
        bool exact = fresh_noise(wave, task) > 10 * wave->options->tolerance;
        task->request = (struct sum_request){exact ? SUMS_EXACT : SUMS_AT_ROWS, program->probe,
                                             program->probe_sums};
    }
    return compute_sums(wave, error);
}
