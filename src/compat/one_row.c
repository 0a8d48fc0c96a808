/* LIBSVM's prediction, a row at a time. Its callers may build or change a model's arrays between
 * calls, so nothing is kept and no back end is used: the row meets the vectors where they lie. */
#include "base/arith.h"
#include "compat/convert.h"
#include "learn/decide.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef double real;
#define real_exp exp
#define real_tanh tanh
#include "kernels/scalar.h"

/* Spreading a row out costs about as much for this many indices as it saves on one vector. */
static const int64_t INDICES_PER_VECTOR = 64;

/* Up to this gamma times its squared length, a spread row's RBF values keep twelve digits. */
static const double MOST_CANCELLATION = 1000;

/* The row that is being predicted. */
struct query {
    const struct svm_node *nodes;
    double norm;
    unsigned beyond; /* its largest index plus one */
    double *spread;  /* NULL, or its value at each index, and then a zero for all the rest */
};

static struct query survey(const struct kernel *kernel, const struct svm_node *x, int vectors,
                           size_t *spread_size)
{
    struct query query = {.nodes = x};
    *spread_size = 0;
    if (kernel->type == CLSVM_PRECOMPUTED)
        return query;
    unsigned largest = 0;
    for (; x->index != -1; x++) {
        query.norm += x->value * x->value;
        largest = MAX(largest, (unsigned)x->index);
    }
    query.beyond = largest + 1;
    if (largest < INDICES_PER_VECTOR * vectors &&
        (kernel->type != CLSVM_RBF || kernel->gamma * query.norm < MOST_CANCELLATION))
        *spread_size = (size_t)query.beyond + 1;
    return query;
}

/* The two measures below give the squared distance for RBF, and otherwise the dot product. This one
 * has no branch that depends on the indices. */
static double measure_spread(const struct query *query, const struct svm_node *node, bool distance)
{
    double sum = 0, met = 0;
    if (!distance) {
        for (; node->index != -1; node++)
            sum += node->value * query->spread[MIN((unsigned)node->index, query->beyond)];
        return sum;
    }
    for (; node->index != -1; node++) {
        double own = query->spread[MIN((unsigned)node->index, query->beyond)];
        sum += (node->value - own) * (node->value - own);
        met += own * own;
    }
    return sum + (query->norm - met);
}

/* As unsigned, the closing index comes after all others. */
static double measure_merged(const struct svm_node *a, const struct svm_node *b, bool distance)
{
    double sum = 0;
    for (;;) {
        for (; a->index == b->index; a++, b++) {
            if (a->index == -1)
                return sum;
            sum += distance ? (a->value - b->value) * (a->value - b->value) : a->value * b->value;
        }
        double alone = ((unsigned)a->index < (unsigned)b->index ? a++ : b++)->value;
        if (distance)
            sum += alone * alone;
    }
}

static double kernel_at(const struct kernel *kernel, const struct query *query,
                        const struct svm_node *vector)
{
    if (kernel->type == CLSVM_PRECOMPUTED)
        return query->nodes[(int)vector->value].value;
    double measure;
    if (query->spread)
        measure = measure_spread(query, vector, kernel->type == CLSVM_RBF);
    else if (kernel->type == CLSVM_RBF) /* two calls, so that each is compiled for its own case */
        measure = measure_merged(query->nodes, vector, true);
    else
        measure = measure_merged(query->nodes, vector, false);
    return kernel_value((int)kernel->type, measure, kernel->gamma, kernel->coef0, kernel->degree);
}

static double weigh(const double *coefficients, const double *values, int first, int count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int v = first; v < first + count; v++)
        sum += coefficients[v] * values[v];
    return sum;
}

/* False if a decision value is not finite. */
static bool sum_pairs(const struct svm_model *model, const double *values, double *decisions)
{
    if (model->nr_class == 2) {
        decisions[0] = weigh(model->sv_coef[0], values, 0, model->l) - model->rho[0];
        return isfinite(decisions[0]);
    }
    const int *sizes = model->nSV;
    bool finite = true;
    for (int i = 0, first = 0, pair = 0; i < model->nr_class; first += sizes[i++]) {
        for (int j = i + 1, second = first + sizes[i]; j < model->nr_class; second += sizes[j++]) {
            decisions[pair] =
                weigh(model->sv_coef[coefficient_column(i, j)], values, first, sizes[i]) +
                weigh(model->sv_coef[coefficient_column(j, i)], values, second, sizes[j]) -
                model->rho[pair];
            finite &= isfinite(decisions[pair++]) != 0;
        }
    }
    return finite;
}

/* Either array may be NULL. */
static bool predict(const struct svm_model *model, const struct svm_node *x, double *label,
                    double *decisions, double *probabilities, clsvm_error *error)
{
    clsvm_model view = view_model(model);
    size_t spread_size, pairs = (size_t)pairs_of(view.classes);
    struct query query = survey(&view.kernel, x, model->l, &spread_size);
    double *values = NULL;
    if (!RESIZE(values,
                (size_t)model->l + spread_size + pairs + decide_work(view.classes, probabilities),
                error))
        return false;
    double *spread = values + model->l, *work = spread + spread_size + pairs;
    decisions = decisions ? decisions : spread + spread_size;

    if (spread_size) {
        query.spread = memset(spread, 0, spread_size * sizeof *spread);
        for (; x->index != -1; x++)
            spread[x->index] = x->value;
    }
    for (int v = 0; v < model->l; v++)
        values[v] = kernel_at(&view.kernel, &query, model->SV[v]);
    bool finite = sum_pairs(model, values, decisions);
    if (finite)
        *label = decide(&view, decisions, probabilities, work);
    free(values);
    return finite || FAIL(error, CLSVM_ERROR_NUMERIC, "a decision value is not finite");
}

static double answer(const struct svm_model *model, const struct svm_node *x, double *decisions,
                     double *probabilities)
{
    clsvm_error error;
    double label = NAN;
    if (!predict(model, x, &label, decisions, probabilities, &error))
        print_error(&error);
    return label;
}

double svm_predict(const struct svm_model *model, const struct svm_node *x)
{
    return answer(model, x, NULL, NULL);
}

double svm_predict_values(const struct svm_model *model, const struct svm_node *x,
                          double *dec_values)
{
    return answer(model, x, dec_values, NULL);
}

double svm_predict_probability(const struct svm_model *model, const struct svm_node *x,
                               double *prob_estimates)
{
    return answer(model, x, NULL, svm_check_probability_model(model) ? prob_estimates : NULL);
}
