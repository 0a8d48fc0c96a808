#include "learn/decide.h"

#include "base/arith.h"

#include <math.h>
#include <string.h>

/* LIBSVM's constants. Its loose rule for ending the coupling shows in the third digit. */
static const double LEAST_PROBABILITY = 1e-7, COUPLING_TOLERANCE = 0.005, OUTERMOST_DENSITY = 0.001;

enum {
    LEAST_SWEEPS = 100
};

/* The position of the most votes, or of the highest probability. A tie goes to the earliest. */
static int32_t first_largest(const double *values, int32_t count)
{
    int32_t best = 0;
    for (int32_t i = 1; i < count; i++)
        if (values[i] > values[best])
            best = i;
    return best;
}

size_t decide_work(int32_t classes, bool probabilities)
{
    return (size_t)classes * (probabilities ? (size_t)classes + 1 : 2);
}

/* Adds to each class the pairs that it wins by more than the sum of the two classes' margins, times
 * `sign`. With a sign of -1 those are the pairs that it might win. */
static inline void count_votes(int32_t classes, const double *decisions, const double *margins,
                               double sign, double *votes)
{
    memset(votes, 0, (size_t)classes * sizeof *votes);
    for (int32_t i = 0; i < classes; decisions += classes - ++i) {
        double wins = 0;
#pragma omp simd reduction(+ : wins)
        for (int32_t j = i + 1; j < classes; j++) {
            double margin = margins ? sign * (margins[i] + margins[j]) : 0;
            wins += decisions[j - i - 1] > margin ? 1 : 0;
            votes[j] += decisions[j - i - 1] <= -margin ? 1 : 0;
        }
        votes[i] += wins;
    }
}

static int32_t vote(int32_t classes, const double *decisions, double *votes)
{
    count_votes(classes, decisions, NULL, 0, votes);
    return first_largest(votes, classes);
}

bool vote_is_sure(int32_t classes, const double *decisions, const double *margins, double *work)
{
    double *sure = work, *possible = work + classes;
    count_votes(classes, decisions, margins, 1, sure);
    count_votes(classes, decisions, margins, -1, possible);
    int32_t leader = first_largest(sure, classes);
    for (int32_t c = 0; c < classes; c++)
        if (c != leader && possible[c] + (c < leader) > sure[leader])
            return false;
    return true;
}

/* The chance of a pair's first class, given that the row is of one of the two. */
static double pair_probability(const clsvm_model *model, const double *decisions, int64_t pair)
{
    double p = 1 / (1 + exp(model->prob_a[pair] * decisions[pair] + model->prob_b[pair]));
    return CLAMP(p, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY);
}

/* Sets qp to Q p, and returns p' Q p. */
static double quadratic_form(size_t k, const double *q, const double *p, double *qp)
{
    double form = 0;
    for (size_t t = 0; t < k; t++) {
        qp[t] = 0;
        for (size_t j = 0; j < k; j++)
            qp[t] += q[t * k + j] * p[j];
        form += p[t] * qp[t];
    }
    return form;
}

/* Improves each of p in turn. Their sum is carried along and divided out once, at the end. */
static void sweep(size_t k, const double *q, double *p, double *qp, double form)
{
    double sum = 1;
    for (size_t t = 0; t < k; t++) {
        const double *row = q + t * k;
        double change = (form / sum - qp[t]) / row[t];
        form += change * (change * row[t] + 2 * qp[t]);
        p[t] += change;
        sum += change;
        for (size_t j = t + 1; j < k; j++)
            qp[j] += change * row[j];
    }
    for (size_t t = 0; t < k; t++)
        p[t] /= sum;
}

/* The second method of Wu, Lin and Weng: minimise p' Q p over probabilities p. */
static void couple(const clsvm_model *model, const double *decisions, double *p, double *work)
{
    size_t k = (size_t)model->classes;
    double *q = work, *qp = work + k * k;
    for (size_t t = 0; t < k; t++) {
        q[t * k + t] = 0;
        p[t] = 1 / (double)k;
    }
    int64_t pair = 0;
    for (size_t i = 0; i < k; i++) {
        for (size_t j = i + 1; j < k; j++) {
            double first = pair_probability(model, decisions, pair++), second = 1 - first;
            q[i * k + i] += second * second;
            q[j * k + j] += first * first;
            q[i * k + j] = q[j * k + i] = -first * second;
        }
    }
    for (size_t round = 0; round < MAX(k, LEAST_SWEEPS); round++) {
        double form = quadratic_form(k, q, p, qp), worst = 0;
        for (size_t t = 0; t < k; t++)
            worst = MAX(worst, fabs(qp[t] - form));
        if (worst < COUPLING_TOLERANCE / (double)k)
            break;
        sweep(k, q, p, qp, form);
    }
}

static double density_of(const double *marks, double decision)
{
    if (decision < marks[0])
        return OUTERMOST_DENSITY;
    for (int i = 1; i < DENSITY_MARKS; i++)
        if (decision < marks[i])
            return (double)i / DENSITY_MARKS;
    return 1 - OUTERMOST_DENSITY;
}

double decide(const clsvm_model *model, const double *decisions, double *probabilities,
              double *work)
{
    if (is_regression(model->type))
        return decisions[0];
    if (model->type == CLSVM_ONE_CLASS) {
        if (probabilities) {
            probabilities[0] = density_of(model->density_marks, decisions[0]);
            probabilities[1] = 1 - probabilities[0];
        }
        return ONE_CLASS_LABELS[!(decisions[0] > 0)];
    }
    if (!probabilities)
        return model->labels[vote(model->classes, decisions, work)];
    if (model->classes == 2) {
        probabilities[0] = pair_probability(model, decisions, 0);
        probabilities[1] = 1 - probabilities[0];
    } else {
        couple(model, decisions, probabilities, work);
    }
    return model->labels[first_largest(probabilities, model->classes)];
}
