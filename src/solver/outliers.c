#include "solver/outliers.h"

#include "solver/rounding.h"

#include <math.h>

/* The doubt from which a row is an outlier. */
static double outlying_doubt(const struct wave *wave)
{
    return 100 * wave->options->tolerance;
}

/* A slope's doubt goes with the length of its own row in feature space, and with those of the
 * support vectors. The longest rows often have the smallest coefficients. */
struct doubts {
    const struct resident *resident;
    const struct program *program;
    const double *norms; /* NULL if all rows count as the longest */
    double longest;      /* squared */
    double largest;      /* the doubt of the longest row */
};

/* Relative to the longest. */
static double length_of(const struct doubts *doubts, int32_t v)
{
    if (!doubts->norms)
        return 1;
    double norm = doubts->norms[doubts->program->row[v]];
    return sqrt(kernel_magnitude(&doubts->resident->kernel, norm)) / sqrt(doubts->longest);
}

static struct doubts doubts_of(const struct wave *wave, const struct task *task)
{
    const struct resident *resident = wave->resident;
    struct doubts doubts = {resident, task->program, resident->matrices[wave->precision]->norms,
                            kernel_magnitude(&resident->kernel, resident->layout.largest_norm), 0};
    double size = 0;
    for (int32_t v = 0; v < task->program->count; v++)
        if (task->program->beta[v] != 0)
            size = hypot(size, length_of(&doubts, v) * task->program->beta[v]);
    doubts.largest = task->noise * size;
    return doubts;
}

static double doubt_of(const struct doubts *doubts, int32_t v)
{
    return doubts->largest * length_of(doubts, v);
}

void mute_outliers(const struct wave *wave, struct task *task)
{
    const struct program *program = task->program;
    double outlying = outlying_doubt(wave);
    if (!task->muting || task->overflowed)
        return;
    struct doubts doubts = doubts_of(wave, task);
    if (!(doubts.largest > outlying && doubts.largest < INFINITY))
        return;

    /* Outliers lose their freedom for a moment, and with it their say in the standing. */
    for (int32_t v = 0; v < program->count; v++)
        if (doubt_of(&doubts, v) > outlying)
            task->state[v] -= task->state[v] % FREEDOMS;
    task_survey(task);
    const struct standing *others = &task->standing;
    for (int32_t v = 0; v < program->count; v++) {
        int group = task->state[v] / FREEDOMS;
        task->state[v] = state_of(program->beta[v], program->low[v], program->high[v], group);
        double doubt = doubt_of(&doubts, v);
        bool has_level = isfinite(others->top[group]) || isfinite(others->bottom[group]);
        if (has_level && doubt > outlying && fabs(task->slope[v] - others->level[group]) < doubt)
            task->slope[v] = others->level[group];
    }
    task_adopt_slopes(task);
}

bool begin_muting(const struct wave *wave, struct task *task)
{
    if (task->muting || MIN(task->standing.gap, task_rounding(task)) <= outlying_doubt(wave))
        return false;
    task->muting = true;
    task->setbacks = 0;
    task->best_gap = INFINITY;
    mute_outliers(wave, task);
    return true;
}

double hidden_gap(const struct wave *wave, const struct task *task)
{
    if (wave->precision == PRECISION_FLOAT ||
        task_rounding(task) <= GENEROSITY * wave->options->tolerance)
        return 0;
    struct doubts doubts = doubts_of(wave, task);
    double worst = 0;
    for (int32_t v = 0; v < task->program->count; v++) {
        double doubt = doubt_of(&doubts, v),
               level = task->standing.level[task->state[v] / FREEDOMS];
        if (task->program->beta[v] != 0 || (task->muting && fabs(task->slope[v] - level) < doubt))
            worst = MAX(worst, doubt);
    }
    return worst / GENEROSITY;
}
