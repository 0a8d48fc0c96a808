#include "learn/calibrate.h"

#include "base/arith.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

/* The methods below count rows, so weights that average less than 1 are scaled up to that. */
static double weight_unit(const struct sample *sample)
{
    double total = 0;
    for (int32_t i = 0; i < sample->count; i++)
        total += row_weight(sample->data, sample->rows[i]);
    return fmax(1, sample->count / total);
}

/* ---- Classifiers: Lin, Lin and Weng, "A note on Platt's probabilistic outputs" ---- */

enum {
    NEWTON_STEPS = 100,
    SLICES = 32,         /* fixed, so that sums do not depend on the number of threads */
    PARALLEL_ROWS = 8192 /* a pass over fewer takes less time than waking threads */
};

/* The paper's constants. */
static const double GRADIENT_TOLERANCE = 1e-5, LEAST_STEP = 1e-10, RIDGE = 1e-12,
                    SUFFICIENT_DECREASE = 1e-4;

struct platt {
    const struct sample *sample;
    int32_t positives;
    double unit, target[2];
    int threads;
};

/* The cross-entropy with its first and second derivatives. */
struct entropy {
    double value, by_a, by_b, by_aa, by_ab, by_bb;
};

static struct entropy entropy_of_slice(const struct platt *platt, struct sigmoid at, int slice)
{
    const struct sample *sample = platt->sample;
    struct entropy sum = {0};
    int64_t count = sample->count;
    for (int64_t i = count * slice / SLICES; i < count * (slice + 1) / SLICES; i++) {
        double f = sample->decisions[i], z = at.a * f + at.b, small = exp(-fabs(z));
        double weight = platt->unit * row_weight(sample->data, sample->rows[i]);
        double target = platt->target[i >= platt->positives];
        double likely = 1 / (1 + small), unlikely = small * likely;
        double miss = weight * (target - (z >= 0 ? unlikely : likely));
        double spread = weight * likely * unlikely;
        sum.value += weight * ((z >= 0 ? target : target - 1) * z + log(1 + small));
        sum.by_a += miss * f;
        sum.by_b += miss;
        sum.by_aa += spread * f * f;
        sum.by_ab += spread * f;
        sum.by_bb += spread;
    }
    return sum;
}

static struct entropy entropy_at(const struct platt *platt, struct sigmoid at)
{
    struct entropy parts[SLICES], sum = {.by_aa = RIDGE, .by_bb = RIDGE};
#pragma omp parallel for num_threads(platt->threads) if (platt->sample->count > PARALLEL_ROWS)
    for (int slice = 0; slice < SLICES; slice++)
        parts[slice] = entropy_of_slice(platt, at, slice);
    for (int slice = 0; slice < SLICES; slice++) {
        sum.value += parts[slice].value;
        sum.by_a += parts[slice].by_a;
        sum.by_b += parts[slice].by_b;
        sum.by_aa += parts[slice].by_aa;
        sum.by_ab += parts[slice].by_ab;
        sum.by_bb += parts[slice].by_bb;
    }
    return sum;
}

/* One Newton step, halved until the entropy falls. False if no step lowers it. */
static bool descend(const struct platt *platt, struct sigmoid *at, struct entropy *here)
{
    double determinant = here->by_aa * here->by_bb - here->by_ab * here->by_ab;
    double a = (here->by_ab * here->by_b - here->by_bb * here->by_a) / determinant;
    double b = (here->by_ab * here->by_a - here->by_aa * here->by_b) / determinant;
    double slope = here->by_a * a + here->by_b * b, length = 1;
    while (length >= LEAST_STEP) {
        struct sigmoid next = {at->a + length * a, at->b + length * b};
        struct entropy there = entropy_at(platt, next);
        if (there.value < here->value + SUFFICIENT_DECREASE * length * slope) {
            *at = next;
            *here = there;
            return true;
        }
        length /= 2;
    }
    return false;
}

struct sigmoid fit_sigmoid(const struct sample *sample, int32_t positives, int threads)
{
    double unit = weight_unit(sample), size[2] = {0, 0};
    for (int32_t i = 0; i < sample->count; i++)
        size[i >= positives] += unit * row_weight(sample->data, sample->rows[i]);
    struct platt platt = {
        sample, positives, unit, {(size[0] + 1) / (size[0] + 2), 1 / (size[1] + 2)}, threads};

    struct sigmoid at = {0, log((size[1] + 1) / (size[0] + 1))};
    struct entropy here = entropy_at(&platt, at);
    for (int step = 0; step < NEWTON_STEPS; step++)
        if (fmax(fabs(here.by_a), fabs(here.by_b)) < GRADIENT_TOLERANCE ||
            !descend(&platt, &at, &here))
            break;
    return at;
}

/* ---- Regression ---- */

static double mean_residual(const struct sample *sample, double limit)
{
    double sum = 0, total = 0;
    for (int32_t i = 0; i < sample->count; i++) {
        double residual = fabs(sample->data->labels[sample->rows[i]] - sample->decisions[i]);
        double weight = residual <= limit ? row_weight(sample->data, sample->rows[i]) : 0;
        sum += weight * residual;
        total += weight;
    }
    return sum / total;
}

double fit_sigma(const struct sample *sample)
{
    /* Five standard deviations of the Laplace distribution that all residuals suggest. */
    return mean_residual(sample, 5 * M_SQRT2 * mean_residual(sample, INFINITY));
}

/* ---- One-class ---- */

enum {
    MARKS_A_SIDE = DENSITY_MARKS / 2
};

struct ranked {
    double decision, weight;
};

static int by_decision(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    return COMPARE(a->decision, b->decision);
}

/* The decision value at this place, from 0, if each row were written as often as it weighs. */
static double decision_at(const struct ranked *sorted, int32_t count, double place)
{
    int32_t i = 0;
    for (; i + 1 < count && sorted[i].weight <= place; i++)
        place -= sorted[i].weight;
    return sorted[i].decision;
}

static void place_marks(const struct ranked *sorted, int32_t count, const double size[2],
                        double *marks)
{
    double knots[DENSITY_MARKS + 1] = {0};
    for (int i = 0; i < MARKS_A_SIDE; i++) {
        knots[i] = decision_at(sorted, count, floor(i * size[0] / MARKS_A_SIDE));
        knots[MARKS_A_SIDE + 1 + i] =
            decision_at(sorted, count, size[0] - 1 + floor((i + 1) * size[1] / MARKS_A_SIDE));
    }
    for (int i = 0; i < DENSITY_MARKS; i++)
        marks[i] = (knots[i] + knots[i + 1]) / 2;
}

bool fit_density_marks(const struct sample *sample, double **marks, clsvm_error *error)
{
    *marks = NULL;
    struct ranked *sorted = NEW(struct ranked, sample->count, error);
    if (!sorted)
        return false;
    double unit = weight_unit(sample), size[2] = {0, 0};
    for (int32_t i = 0; i < sample->count; i++) {
        sorted[i] =
            (struct ranked){sample->decisions[i], unit * row_weight(sample->data, sample->rows[i])};
        size[sorted[i].decision >= 0] += sorted[i].weight;
    }
    bool enough = MIN(size[0], size[1]) >= MARKS_A_SIDE;
    if (enough && (*marks = NEW(double, DENSITY_MARKS, error))) {
        qsort(sorted, (size_t)sample->count, sizeof *sorted, by_decision);
        place_marks(sorted, sample->count, size, *marks);
    }
    free(sorted);
    return !enough || *marks;
}
