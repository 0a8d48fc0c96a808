#include "solver/refresh.h"

#include "base/clock.h"
#include "solver/sums.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
double knob(const char *n, double d);

/* A slope whose doubt is below this share of the tolerance counts as right. Doubts are several
 * times the errors that occur, so the true gap is within a few percent of the reported one. */
static const double TRUSTED_SHARE = 0.125;

/* Noise is measured on this many slopes, and set to this multiple of their worst error. */
enum {
    CALIBRATION_ROWS = 512,
    CALIBRATION_MARGIN = 6
};

/* How far a slope can move when the weight vector moves by 1, by Cauchy and Schwarz. */
static double reach_of(const struct resident *resident)
{
    const struct kernel *kernel = &resident->kernel;
    bool semidefinite = kernel->type == CLSVM_LINEAR || kernel->type == CLSVM_RBF ||
                        (kernel->type == CLSVM_POLYNOMIAL && kernel->coef0 >= 0);
    return semidefinite ? sqrt(kernel_magnitude(kernel, resident->layout.largest_norm)) : INFINITY;
}

/* The error of a slope that is computed afresh in the wave's precision. */
static double fresh_noise(const struct wave *wave, const struct task *task)
{
    if (wave->precision != PRECISION_FLOAT)
        return 0; /* there is nothing better to compare with */
    double sum = 0;
    for (int32_t v = 0; v < task->program->count; v++)
        sum += task->program->beta[v] * task->program->beta[v];
    return task->noise * sqrt(sum);
}

/* Between passes the task's active arrays are free, and hold its request. */
static struct sum_request request_for(struct task *task, int32_t count, bool exact)
{
    for (int32_t a = 0; a < count; a++)
        task->row[a] = task->program->row[task->variable[a]];
    return (struct sum_request){{task->row, count}, task->active.slope, exact};
}

static int32_t list_suspects(struct task *task, double trusted, double tolerance)
{
    int32_t count = 0;
    for (int32_t v = 0; v < task->program->count; v++)
        if (task->doubt[v] > trusted && task_wants(task, v, task->doubt[v], tolerance))
            task->variable[count++] = v;
    return count;
}

/* Stale slopes come first, in the wave's precision. Exact ones wait until rounding is what stands
 * between the task and its tolerance. */
static struct sum_request choose_refresh(const struct wave *wave, struct task *task)
{
    double tolerance = wave->options->tolerance, trusted = TRUSTED_SHARE * tolerance;
    double noise = fresh_noise(wave, task);
    int32_t stale = list_suspects(task, MAX(2 * noise, trusted), tolerance);
    if (stale > 0 || task->standing.gap > MAX(tolerance, noise) ||
        (task->standing.gap > tolerance && task->program->outcome != OUTCOME_SOLVED))
        return request_for(task, stale, false);
    return request_for(task, list_suspects(task, trusted, tolerance), true);
}

static void open_refresh(const struct wave *wave, struct task *task)
{
    task->request = choose_refresh(wave, task);
    if (task->request.rows.count == 0) { /* so far the standing is that of the active variables */
        task_survey(task);
        task->request = choose_refresh(wave, task);
    }
}

/* New slopes move the standing, and with it the suspects. No slope comes up more than twice. */
static void continue_refresh(const struct wave *wave, struct task *task)
{
    const struct sum_request *request = &task->request;
    if (request->rows.count == 0)
        return;
    double doubt = request->exact ? 0 : fresh_noise(wave, task), error = 0;
    for (int32_t a = 0; a < request->rows.count; a++) {
        int32_t v = task->variable[a];
        double slope = task->program->target[v] - request->sums[a];
        error = MAX(error, fabs(slope - task->slope[v]));
        task->slope[v] = slope;
        task->doubt[v] = doubt;
    }
    bool all_active = task->active.count == task->program->count;
    if ((request->exact || all_active) && error > wave->options->tolerance / 2)
        task->setbacks++;
    task->overflowed = !task_survey(task);
    if (knob("TRACE", 0) && task == wave->tasks)
        fprintf(stderr, "%.4f  refresh %d exact %d error %g doubt %g gap %g\n", clock_seconds(),
                request->rows.count, request->exact, error, doubt, task->standing.gap);
    task->request = choose_refresh(wave, task);
}

static bool has_requests(const struct wave *wave)
{
    for (int32_t t = 0; t < wave->count; t++)
        if (wave->tasks[t].request.rows.count > 0)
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

static int32_t calibration_variable(const struct task *task, int32_t sample)
{
    return task->variable[(int64_t)sample * task->active.count / CALIBRATION_ROWS];
}

/* The estimate of noise takes every kernel value to be as large as the largest. Where that would
 * put many slopes in doubt, a sample of the active ones is compared with exact values instead. */
static void request_calibration(const struct wave *wave, struct task *task)
{
    if (task->calibrated || task->active.count < CALIBRATION_ROWS ||
        fresh_noise(wave, task) <= 8 * MAX(task->standing.gap, wave->options->tolerance))
        return;
    for (int32_t s = 0; s < CALIBRATION_ROWS; s++)
        task->row[s] = task->program->row[calibration_variable(task, s)];
    task->request = (struct sum_request){{task->row, CALIBRATION_ROWS}, task->active.slope, true};
}

static void calibrate_and_settle(const struct wave *wave, struct task *task)
{
    if (task->request.rows.count > 0) {
        double worst = 0;
        for (int32_t s = 0; s < CALIBRATION_ROWS; s++) {
            int32_t v = calibration_variable(task, s);
            double exact = task->program->target[v] - task->request.sums[s];
            worst = MAX(worst, fabs(exact - task->slope[v]));
        }
        if (knob("TRACE", 0) && task == wave->tasks)
            fprintf(stderr, "%.4f  calibrate %g against %g\n", clock_seconds(), worst,
                    fresh_noise(wave, task));
        task->noise *= MIN(1, CALIBRATION_MARGIN * worst / fresh_noise(wave, task));
        task->calibrated = true;
    }
    task_settle(task, reach_of(wave->resident));
}

bool refresh_after_pass(struct wave *wave, clsvm_error *error)
{
    each_open_task(wave, request_calibration);
    if (!compute_sums(wave, error))
        return false;
    each_open_task(wave, calibrate_and_settle);
    return refresh_slopes(wave, error);
}

bool evaluate_probes(struct wave *wave, clsvm_error *error)
{
    for (struct task *task = wave->tasks; task < wave->tasks + wave->count; task++) {
        const struct program *program = task->program;
        /* The solution itself is right only to the tolerance, and doubts are generous. */
        bool exact =
            program->probe.count > 0 && fresh_noise(wave, task) > 4 * wave->options->tolerance;
        task->request = (struct sum_request){program->probe, program->probe_sums, exact};
    }
    return compute_sums(wave, error);
}
