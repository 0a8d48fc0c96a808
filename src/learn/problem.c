/* Every type has a run of variables from 0 up, and all but one-class a run from 0 down: for a
 * classifier those of the negative class, and for regression all rows once more.
 *
 *   type          targets of the two runs    sum of each run at the start
 *   C-SVC         1, -1                      0
 *   nu-SVC        0, 0                       half of nu times all the weight; kept apart
 *   one-class     0                          nu times all the weight
 *   epsilon-SVR   y - tube, y + tube         0
 *   nu-SVR        y, y                       half of C nu times the rows' weight; kept apart */
#include "learn/problem.h"

#include "backend/context.h"
#include "base/arith.h"
#include "learn/options.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_PER_DOT = 1000, /* as in LIBSVM's log */
    MOST_DOTS = 60        /* they show no progress here, so one line of them will do */
};

/* A margin below this share of the tolerance is rounding, as between identical classes. */
static const double LEAST_MARGIN = 1e-6;

/* A variable that was scaled onto its bound may fall short of it by rounding. */
static const double AT_BOUND = 1 - 1e-14;

/* The share of support vectors at a bound from which a warm start grows with C. On letter, anything
 * from 0.25 to 0.6 takes a quarter less time than always growing, or never. */
static const double GROW_FROM = 0.4;

static double target_of(const struct problem *problem, const clsvm_data *data, int32_t row,
                        double sign)
{
    switch (problem->type) {
    case CLSVM_C_SVC:
        return sign;
    case CLSVM_EPSILON_SVR:
        return data->labels[row] - sign * problem->tube;
    case CLSVM_NU_SVR:
        return data->labels[row];
    default:
        return 0;
    }
}

/* Makes each run's magnitudes add up to its share of nu, by filling its first variables. */
static void start_at_nu(const struct problem *problem, struct program *program,
                        const double capacity[2])
{
    double share = problem->nu * capacity[0];
    if (problem->type == CLSVM_NU_SVR)
        share /= 2;
    else if (problem->type == CLSVM_NU_SVC)
        share = fmin(problem->nu * (capacity[0] + capacity[1]) / 2, fmin(capacity[0], capacity[1]));

    double left = share;
    for (int32_t v = 0; v < problem->rows[0] && left > 0; v++) {
        program->beta[v] = fmin(left, program->high[v]);
        left -= program->beta[v];
    }
    left = share;
    for (int32_t v = problem->rows[0]; v < program->count && left > 0; v++) {
        program->beta[v] = fmax(-left, program->low[v]);
        left += program->beta[v];
    }
}

void problem_pose(const struct problem *problem, const clsvm_data *data, struct program *program)
{
    int32_t rising = problem->rows[0];
    if (is_regression(problem->type))
        memcpy(program->row + rising, program->row, (size_t)rising * sizeof *program->row);

    double capacity[2] = {0, 0};
    for (int32_t v = 0; v < program->count; v++) {
        int side = v >= rising;
        double bound = problem->cost[side] * row_weight(data, program->row[v]);
        capacity[side] += bound;
        program->low[v] = side ? -bound : 0;
        program->high[v] = side ? 0 : bound;
        program->target[v] = target_of(problem, data, program->row[v], side ? -1 : 1);
        program->beta[v] = 0;
        if (program->group)
            program->group[v] = (uint8_t)side;
    }
    if (uses_nu(problem->type))
        start_at_nu(problem, program, capacity);
}

void problem_warm_start(const struct problem *problem, struct program *program, const double *beta,
                        double growth)
{
    /* The old solution may stay, which is best when few variables were at a bound, or grow with C,
     * which keeps those at their bounds. nu-SVR's sums have to grow. */
    int32_t vectors = 0, bounded = 0;
    for (int32_t v = 0; v < program->count; v++) {
        vectors += beta[v] != 0;
        bounded += growth * fabs(beta[v]) >= AT_BOUND * (program->high[v] - program->low[v]);
    }
    bool grows = problem->type == CLSVM_NU_SVR || bounded > GROW_FROM * vectors;
    double factor = grows && uses_cost(problem->type) ? growth : 1;

    for (int32_t v = 0; v < program->count; v++) {
        double value = factor * beta[v], bound = program->low[v] + program->high[v];
        program->beta[v] = fabs(value) < AT_BOUND * fabs(bound) ? value : bound;
    }
}

static double margin_of(const struct program *program)
{
    return (program->level[1] - program->level[0]) / 2;
}

bool problem_lacks_margin(const struct problem *problem, const struct program *program,
                          double tolerance)
{
    return problem->type == CLSVM_NU_SVC && program->outcome == OUTCOME_SOLVED &&
           !(margin_of(program) > LEAST_MARGIN * tolerance);
}

void problem_magnify(struct problem *problem, struct program *program, double factor)
{
    problem->cost[0] *= factor;
    problem->cost[1] *= factor;
    for (int32_t v = 0; v < program->count; v++) {
        program->low[v] *= factor;
        program->high[v] *= factor;
        program->beta[v] *= factor;
    }
}

struct solution problem_read(const struct problem *problem, const clsvm_data *data,
                             const struct program *program)
{
    struct solution solution = {.scale = 1, .rho = 0 - program->level[0]};
    double used = 0, weight = 0;
    for (int32_t r = 0; r < problem->rows[0] + problem->rows[1]; r++) {
        double size = fabs(coefficient_at(problem, program, r));
        solution.vectors += size > 0;
        solution.bounded += size > 0 && size >= program->high[r] - program->low[r];
        used += size;
        weight += row_weight(data, program->row[r]);
    }
    solution.derived = used / (problem->cost[0] * weight);

    if (has_two_groups(problem->type))
        solution.rho = 0 - (program->level[0] + program->level[1]) / 2;
    if (problem->type == CLSVM_NU_SVR)
        solution.derived = -margin_of(program);
    if (problem->type == CLSVM_NU_SVC) {
        /* A run that was cut short may have no margin yet. Any positive scale gives its labels. */
        solution.margin = margin_of(program);
        solution.scale = solution.margin > 0 ? 1 / solution.margin : 1;
        solution.rho *= solution.scale;
        solution.derived = problem->cost[0] * solution.scale;
    }
    solution.objective = program->objective * solution.scale * solution.scale;
    return solution;
}

void problem_log(clsvm_context *context, const struct problem *problem,
                 const struct program *program, const struct solution *solution)
{
    char dots[MOST_DOTS];
    memset(dots, '.', sizeof dots);
    int64_t count = program->steps / MIN(program->count, STEPS_PER_DOT);
    context_log(context, "%.*s*\noptimization finished, #iter = %lld\n", (int)MIN(count, MOST_DOTS),
                dots, (long long)program->steps);

    if (problem->type == CLSVM_NU_SVC)
        context_log(context, "C = %f\n", solution->derived);
    else if (problem->type == CLSVM_NU_SVR)
        context_log(context, "epsilon = %f\n", solution->derived);
    else if (problem->type != CLSVM_ONE_CLASS && problem->cost[0] == problem->cost[1])
        context_log(context, "nu = %f\n", solution->derived);
    context_log(context, "obj = %f, rho = %f\n", solution->objective, solution->rho);
    context_log(context, "nSV = %d, nBSV = %d\n", solution->vectors, solution->bounded);
}
