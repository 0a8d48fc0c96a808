#include "solver/forecast.h"

#include "solver/wave.h"

#include <math.h>

/* What a program takes, for each of its rows. */
struct rates {
    double vectors, steps;
};

static const struct rates EASY = {0.02, 0.1}, USUAL = {0.2, 1}, HARD = {1, 50};

/* The kernel rows that are computed for each step; and at most, for each support vector, since late
 * steps move the same few variables over and over. */
static const double ROWS_PER_STEP = 2.5;
static const double ROWS_PER_VECTOR = 7;

/* Rates fall with this power of the number of rows, as the margin narrows. */
static const double THINNING_POWER = 0.1;

/* A trial has about this share of the job's kernel values, within limits on its rows. */
static const double TRIAL_SHARE = 1.0 / 64;
static const double FEWEST_ROWS = 64;
static const double MOST_ROWS = 1024;

static struct workload workload_at(struct outline data, clsvm_kernel kernel,
                                   const struct solver_options *options, struct rates rates)
{
    double rows = options->mean_rows, programs = (double)options->programs;
    double squares = programs * rows * rows;
    return (struct workload){.data = data,
                             .kernel = kernel,
                             .kernel_values = squares * MIN(ROWS_PER_STEP * rates.steps,
                                                            ROWS_PER_VECTOR * rates.vectors),
                             .table_values = MIN(squares, data.rows * data.rows),
                             .steps = programs * rows * rates.steps,
                             .programs = programs};
}

struct workload least_workload(struct outline data, clsvm_kernel kernel)
{
    struct solver_options one = {.programs = 1, .mean_rows = data.rows};
    return workload_at(data, kernel, &one, EASY);
}

/* By the golden ratio, which keeps an even share of any run of rows, and of any period in them. */
static bool is_kept(int32_t row, double share)
{
    return ldexp((uint32_t)row * 0x9E3779B9u, -32) < share;
}

/* Copies the variables of some rows. Their start is feasible for the sums that they then have. */
static bool thin_out(struct program *thin, const struct program *program, double share,
                     struct pool *pool, clsvm_error *error)
{
    int32_t count = 0;
    for (int32_t v = 0; v < program->count; v++)
        count += is_kept(program->row[v], share);
    *thin = (struct program){.row = TAKE(pool, int32_t, count),
                             .group = program->group ? TAKE(pool, uint8_t, count) : NULL,
                             .low = TAKE(pool, double, count),
                             .high = TAKE(pool, double, count),
                             .target = TAKE(pool, double, count),
                             .beta = TAKE(pool, double, count)};
    if (!pool_ok(pool, error))
        return false;
    for (int32_t v = 0; v < program->count; v++) {
        if (!is_kept(program->row[v], share))
            continue;
        int32_t t = thin->count++;
        thin->row[t] = program->row[v];
        thin->low[t] = program->low[v];
        thin->high[t] = program->high[v];
        thin->target[t] = program->target[v];
        thin->beta[t] = program->beta[v];
        if (program->group)
            thin->group[t] = program->group[v];
    }
    return true;
}

/* Solves the program on a copy of its own rows, since laying out all rows would take longer. */
static bool solve_trial(struct program *trial, struct backend *cpu, const struct csr *x,
                        const struct kernel *kernel, const struct solver_options *options,
                        clsvm_error *error)
{
    struct csr rows;
    if (!csr_copy_rows(&rows, x, (struct row_list){trial->row, trial->count}, cpu->threads, error))
        return false;
    for (int32_t v = 0; v < trial->count; v++)
        trial->row[v] = v;
    struct solver_options brief = {.tolerance = options->tolerance,
                                   .shrinking = true,
                                   .step_limit = (int64_t)(HARD.steps * trial->count)};
    struct resident resident;
    bool ok = resident_open(&resident, cpu, &rows, kernel, error) &&
              resident_measure(&resident, false, error);
    if (ok) {
        struct wave wave = {.resident = &resident,
                            .options = &brief,
                            .precision = resident_exact(&resident),
                            .threads = 1};
        ok = wave_solve(&wave, trial, 1, error);
    }
    resident_close(&resident);
    csr_free(&rows);
    return ok;
}

static struct rates rates_of(const struct program *trial, double rows, double share)
{
    double vectors = 0, scale = pow(share, THINNING_POWER) / (share * rows);
    for (int32_t v = 0; v < trial->count; v++)
        vectors += trial->beta[v] != 0;
    return (struct rates){scale * vectors, scale * (double)trial->steps};
}

/* Regression has two variables for each row, and no other type has more than one. */
static double rows_of(const struct program *program)
{
    int32_t half = program->count / 2;
    return half > 0 && program->row[0] == program->row[half] ? half : program->count;
}

bool forecast_workload(struct workload *workload, clsvm_context *context, const struct csr *x,
                       const struct kernel *kernel, const struct solver_options *options,
                       const struct program *programs, int32_t count, clsvm_error *error)
{
    struct outline data = csr_outline(x);
    struct workload least = workload_at(data, kernel->type, options, EASY);
    struct workload most = workload_at(data, kernel->type, options, HARD);
    *workload = workload_at(data, kernel->type, options, USUAL);
    if (count == 0 || !context_wants_device(context, &most) ||
        context_wants_device(context, &least))
        return true;

    const struct program *largest = programs;
    for (const struct program *program = programs; program < programs + count; program++)
        largest = program->count > largest->count ? program : largest;
    double rows = rows_of(largest);
    double kept = options->mean_rows * sqrt(TRIAL_SHARE * (double)options->programs);
    double share = MIN(CLAMP(kept, FEWEST_ROWS, MOST_ROWS) / rows, 1);

    struct pool pool = {0};
    struct program trial;
    bool ok = thin_out(&trial, largest, share, &pool, error) &&
              solve_trial(&trial, context_cpu(context), x, kernel, options, error);
    if (ok)
        *workload = workload_at(data, kernel->type, options, rates_of(&trial, rows, share));
    pool_free(&pool);
    return ok;
}
