/* Prediction. The vectors fall into blocks: one for each class, or one in all if there is a single
 * pair. The back end gives each block's kernel sum for each column of coefficients, and a pair's
 * decision value is the sum of two of those, less rho.
 *
 * Where only labels are wanted, and the job is large enough to gain by it, rows go through in float
 * first, and only those whose vote the rounding could have swayed go through again in double. */
#include "backend/context.h"
#include "base/arith.h"
#include "data/dataset.h"
#include "learn/decide.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLAB_NUMBERS = 16 << 20, /* in the sums, or the dense features, of the rows taken at a time */
    PARALLEL_SUMS = 1 << 16  /* fewer are combined sooner than threads wake */
};

/* Margins of doubt are this many times the estimate of the rounding. */
static const double SAFETY = 2;

/* Decision values spread over a unit or two, so these margins leave about 1% and 10% in doubt. */
static const double NARROW_MARGIN = 0.02, WIDEST_MARGIN = 0.2;

/* Above this share of rows in doubt, float has cost more than it saved. */
static const double MOST_DOUBT = 0.3;

/* A second pass, and loading each entry of the vectors for it, in solver steps of a microsecond. */
static const double PASS_STEPS = 500, ENTRY_STEPS = 0.002;

/* A slab takes about half a second, unless that leaves too few rows to keep a device busy. */
static const double SLAB_STEPS = 500000, FULL_SPEED_ROWS = 2048;

struct block {
    struct row_list vectors;
    double
        *weights; /* [classes][vectors]: the coefficients, and then the largest of their squares */
    double squares; /* the sum of that last column */
};

struct clsvm_predictor {
    clsvm_context *context;
    const clsvm_model *model;
    int threads;
    int64_t expected_rows, rows_done;
    bool float_disappointed;

    /* The model's own, unless its kernel is precomputed. */
    struct kernel kernel;
    struct csr vectors;

    struct block *blocks;
    int32_t block_count;
    double squares, largest_rho; /* the most that any pair has */
    struct pool pool;

    struct backend *backend; /* NULL while there is no layout */
    struct layout layout;
    struct matrix *resident[PRECISION_COUNT];
};

/* Rows that go through the back end together. */
struct slab {
    struct row_list rows;
    int32_t width;
    double *sums;    /* [block][width][rows] */
    double noise;    /* of a kernel value in float; 0 if the sums are exact */
    double rounding; /* what the errors that all of a row's kernel values share can add to a sum */
};

/* One call's rows and answers. */
struct request {
    const struct csr *x;
    const clsvm_predictions *out;
    bool *pending; /* [rows]: has no sure answer yet */
    bool quick;    /* float may be tried */
};

/* ---- Setting up ---- */

/* A row of a precomputed kernel holds the kernel values as its features, so each is the row's dot
 * product with the unit vector at a serial. */
static bool make_unit_vectors(clsvm_predictor *self, clsvm_error *error)
{
    const struct csr *serials = &self->model->vectors;
    self->kernel = (struct kernel){.type = CLSVM_LINEAR};
    self->vectors.index = TAKE(&self->pool, int32_t, serials->rows);
    self->vectors.value = TAKE(&self->pool, double, serials->rows);
    if (!pool_ok(&self->pool, error))
        return false;
    for (int32_t v = 0; v < serials->rows; v++) {
        self->vectors.index[v] = (int32_t)serials->value[v];
        self->vectors.value[v] = 1;
    }
    return true;
}

static void fill_block(struct block *block, const clsvm_model *model, int32_t first)
{
    int64_t count = block->vectors.count, columns = model->classes - 1;
    double *squares = block->weights + columns * count;
    memset(squares, 0, (size_t)count * sizeof *squares);
    for (int64_t column = 0; column < columns; column++) {
        const double *from = model->coefficients + column * model->vectors.rows + first;
        for (int64_t v = 0; v < count; v++) {
            block->weights[column * count + v] = from[v];
            squares[v] = MAX(squares[v], from[v] * from[v]);
        }
    }
    for (int64_t v = 0; v < count; v++)
        block->squares += squares[v];
}

static bool make_blocks(clsvm_predictor *self, clsvm_error *error)
{
    const clsvm_model *model = self->model;
    int32_t vectors = model->vectors.rows;
    self->block_count = model->classes > 2 ? model->classes : 1;
    self->blocks = TAKE_ZEROED(&self->pool, struct block, self->block_count);
    int32_t *numbers = TAKE(&self->pool, int32_t, vectors);
    double *weights = TAKE(&self->pool, double, (int64_t)vectors * model->classes);
    if (!pool_ok(&self->pool, error))
        return false;
    for (int32_t v = 0; v < vectors; v++)
        numbers[v] = v;
    for (int32_t b = 0, first = 0; b < self->block_count;
         first += self->blocks[b++].vectors.count) {
        struct block *block = &self->blocks[b];
        block->vectors.rows = self->block_count > 1 ? numbers + first : NULL;
        block->vectors.count = self->block_count > 1 ? model->class_vectors[b] : vectors;
        block->weights = weights + (int64_t)first * model->classes;
        fill_block(block, model, first);
        self->squares = MAX(self->squares, block->squares * MIN(self->block_count, 2));
    }
    for (int64_t pair = 0, pairs = clsvm_model_pairs(model); pair < pairs; pair++)
        self->largest_rho = MAX(self->largest_rho, fabs(model->rho[pair]));
    return true;
}

clsvm_predictor *clsvm_predictor_new(clsvm_context *context, const clsvm_model *model,
                                     int64_t expected_rows, clsvm_error *error)
{
    clsvm_predictor *self = NEW(clsvm_predictor, 1, error);
    if (!self)
        return NULL;
    *self = (clsvm_predictor){.context = context,
                              .model = model,
                              .threads = context_settings(context)->threads,
                              .expected_rows = expected_rows,
                              .kernel = model->kernel,
                              .vectors = model->vectors};
    if ((model->kernel.type != CLSVM_PRECOMPUTED || make_unit_vectors(self, error)) &&
        make_blocks(self, error))
        return self;
    clsvm_predictor_free(self);
    return NULL;
}

static void leave_backend(clsvm_predictor *self)
{
    if (!self->backend)
        return;
    for (int precision = 0; precision < PRECISION_COUNT; precision++) {
        self->backend->operations->release(self->backend, self->resident[precision]);
        self->resident[precision] = NULL;
    }
    layout_free(&self->layout);
    self->backend = NULL;
}

void clsvm_predictor_free(clsvm_predictor *predictor)
{
    if (!predictor)
        return;
    leave_backend(predictor);
    pool_free(&predictor->pool);
    free(predictor);
}

static bool choose_backend(clsvm_predictor *self, double kernel_values, clsvm_error *error)
{
    struct workload workload = {&self->vectors, self->kernel.type, kernel_values};
    struct backend *backend = context_backend(self->context, &workload, error);
    if (!backend || backend == self->backend)
        return backend != NULL;
    leave_backend(self);
    if (!layout_plan(&self->layout, &self->vectors, self->kernel.type, backend->dense_from,
                     self->threads, error))
        return false;
    self->backend = backend;
    return true;
}

/* ---- Precision ---- */

static bool float_pays(const clsvm_predictor *self, double kernel_values)
{
    const struct backend *backend = self->backend;
    double costs[2];
    for (int p = PRECISION_FLOAT; p <= PRECISION_DOUBLE; p++)
        costs[p] = backend->operations->entry_cost(backend, &self->kernel, &self->layout, p);
    double entries = (double)self->vectors.start[self->vectors.rows];
    return kernel_values * (costs[PRECISION_DOUBLE] - costs[PRECISION_FLOAT]) >
           backend->step_cost * (PASS_STEPS + ENTRY_STEPS * entries);
}

/* Sets the slab's width and noise for rows of up to this squared length.
 *
 * The margin of doubt goes with the 2-norm of the coefficients. An RBF value errs in proportion to
 * itself, though, and most are near 0. So where that margin is wide, one more column sums the
 * squared coefficients by their kernel values, which gives each row a far narrower one. */
static enum precision plan_slab(const clsvm_predictor *self, struct slab *slab, double norm,
                                bool quick)
{
    double noise = SAFETY * kernel_noise(&self->kernel, &self->layout, norm, PRECISION_FLOAT);
    double margin = noise * sqrt(self->squares);
    bool by_row = self->kernel.type == CLSVM_RBF && margin > NARROW_MARGIN && noise < NARROW_MARGIN;
    bool in_float =
        quick && !self->float_disappointed && noise > 0 && (by_row || margin < WIDEST_MARGIN);
    slab->width = self->model->classes - 1 + (in_float && by_row);
    slab->noise = in_float ? noise : 0;
    slab->rounding =
        in_float ? noise / kernel_magnitude(&self->kernel, norm) * self->largest_rho : 0;
    return in_float ? PRECISION_FLOAT : exact_precision(&self->kernel, &self->layout, norm);
}

/* ---- Kernel sums ---- */

/* How long the rows are shows only once they are loaded, so they may have to be loaded again. */
static struct matrix *load_rows(const clsvm_predictor *self, const struct request *request,
                                struct slab *slab, clsvm_error *error)
{
    struct backend *backend = self->backend;
    double norm = self->layout.largest_norm;
    enum precision precision = plan_slab(self, slab, norm, request->quick);
    for (;;) {
        struct matrix *rows = backend->operations->load(backend, &self->layout, request->x,
                                                        slab->rows, precision, error);
        if (!rows)
            return NULL;
        norm = MAX(norm, rows->largest_norm);
        precision = plan_slab(self, slab, norm, request->quick && precision == PRECISION_FLOAT);
        if (precision == rows->precision)
            return rows;
        backend->operations->release(backend, rows);
    }
}

static bool multiply_blocks(clsvm_predictor *self, const struct matrix *rows,
                            const struct slab *slab, clsvm_error *error)
{
    struct backend *backend = self->backend;
    struct matrix **vectors = &self->resident[rows->precision];
    if (!*vectors &&
        !(*vectors = backend->operations->load(backend, &self->layout, &self->vectors,
                                               all_rows(&self->vectors), rows->precision, error)))
        return false;
    struct product *products = NEW(struct product, self->block_count, error);
    if (!products)
        return false;
    int32_t count = 0;
    size_t size = (size_t)slab->width * (size_t)rows->rows;
    for (int32_t b = 0; b < self->block_count; b++) {
        const struct block *block = &self->blocks[b];
        double *sums = slab->sums + (size_t)b * size;
        if (block->vectors.count)
            products[count++] = (struct product){
                {NULL, rows->rows}, block->vectors, slab->width, block->weights, sums};
        else
            memset(sums, 0, size * sizeof *sums);
    }
    bool ok = backend->operations->multiply(backend, &self->kernel, rows, *vectors, products, count,
                                            error);
    free(products);
    return ok;
}

/* A model without vectors has no back end, and its sums stay NULL. */
static bool sum_slab(clsvm_predictor *self, const struct request *request, struct slab *slab,
                     struct pool *pool, clsvm_error *error)
{
    if (!self->backend)
        return true;
    struct matrix *rows = load_rows(self, request, slab, error);
    if (!rows)
        return false;
    slab->sums = TAKE(pool, double, (int64_t)self->block_count * slab->width * slab->rows.count);
    bool ok = pool_ok(pool, error) && multiply_blocks(self, rows, slab, error);
    self->backend->operations->release(self->backend, rows);
    return ok;
}

/* ---- Answers ---- */

static double sum_at(const struct slab *slab, int32_t block, int32_t column, int32_t position)
{
    return slab->sums
               ? slab->sums[((int64_t)block * slab->width + column) * slab->rows.count + position]
               : 0;
}

/* False if a value is not finite. */
static bool gather_decisions(const clsvm_predictor *self, const struct slab *slab, int32_t position,
                             double *decisions)
{
    const clsvm_model *model = self->model;
    bool finite = true;
    int64_t pair = 0;
    for (int32_t i = 0; i < model->classes; i++) {
        for (int32_t j = i + 1; j < model->classes; j++, pair++) {
            double sum = sum_at(slab, i, coefficient_column(i, j), position);
            if (self->block_count > 1)
                sum += sum_at(slab, j, coefficient_column(j, i), position);
            decisions[pair] = sum - model->rho[pair];
            finite &= isfinite(decisions[pair]) != 0;
        }
    }
    return finite;
}

static bool is_sure(const clsvm_predictor *self, const struct slab *slab, int32_t position,
                    const double *decisions, double *work)
{
    int32_t classes = self->model->classes;
    double *margins = work;
    margins[1] = 0;
    for (int32_t b = 0; b < self->block_count; b++) {
        double squares = slab->width == classes ? sum_at(slab, b, classes - 1, position)
                                                : self->blocks[b].squares;
        margins[b] = slab->noise * sqrt(squares) + slab->rounding;
    }
    return vote_is_sure(classes, decisions, margins, work + classes);
}

static void answer_row(const clsvm_predictor *self, const struct request *request,
                       const struct slab *slab, int32_t position, double *work)
{
    const clsvm_model *model = self->model;
    const clsvm_predictions *out = request->out;
    int64_t row = slab->rows.rows[position], pairs = pairs_of(model->classes);
    double *decisions = out->decisions ? out->decisions + row * pairs : work;
    work += pairs;
    if (!gather_decisions(self, slab, position, decisions) ||
        (slab->noise > 0 && !is_sure(self, slab, position, decisions, work)))
        return;
    double *probabilities = out->probabilities ? out->probabilities + row * model->classes : NULL;
    out->labels[row] = decide(model, decisions, probabilities, work);
    request->pending[row] = false;
}

static bool answer_slab(const clsvm_predictor *self, const struct request *request,
                        const struct slab *slab, struct pool *pool, clsvm_error *error)
{
    int32_t classes = self->model->classes;
    int64_t count = slab->rows.count, pairs = pairs_of(classes);
    int parts = count * pairs > PARALLEL_SUMS ? (int)MIN(self->threads, count) : 1;
    size_t apart = 16; /* keeps the threads' work on cache lines of their own */
    size_t size =
        (size_t)(pairs + classes) + decide_work(classes, request->out->probabilities) + apart;
    double *work = TAKE(pool, double, size *(size_t)parts);
    if (!pool_ok(pool, error))
        return false;
#pragma omp parallel for num_threads(self->threads) if (parts > 1)
    for (int part = 0; part < parts; part++)
        for (int64_t r = count * part / parts; r < count * (part + 1) / parts; r++)
            answer_row(self, request, slab, (int32_t)r, work + size * (size_t)part);
    return true;
}

/* ---- Passes over the rows ---- */

static int32_t list_pending(const struct request *request, int32_t *rows)
{
    int32_t count = 0;
    for (int32_t r = 0; r < request->x->rows; r++)
        if (request->pending[r])
            rows[count++] = r;
    return count;
}

/* Few enough for the memory, and for progress to be reported now and then. */
static int64_t slab_rows(const clsvm_predictor *self, enum precision precision)
{
    const struct backend *backend = self->backend;
    int64_t numbers = (int64_t)self->block_count * self->model->classes;
    if (backend && self->layout.form == FORM_DENSE)
        numbers = MAX(numbers, dense_stride(&self->layout));
    int64_t rows = MAX(SLAB_NUMBERS / numbers, 1);
    if (!backend)
        return rows;
    double cost = backend->operations->entry_cost(backend, &self->kernel, &self->layout, precision);
    double timely = SLAB_STEPS * backend->step_cost / (cost * self->vectors.rows);
    return (int64_t)fmin(fmax(timely, FULL_SPEED_ROWS), (double)rows);
}

static bool run_pass(clsvm_predictor *self, const struct request *request, struct row_list list,
                     clsvm_error *error)
{
    int64_t step = slab_rows(self, request->quick ? PRECISION_FLOAT : PRECISION_DOUBLE);
    int64_t end = self->rows_done + request->x->rows;
    bool ok = true;
    for (int64_t first = 0; ok && first < list.count; first += step) {
        struct pool pool = {0};
        struct slab slab = {.rows = {list.rows + first, (int32_t)MIN(step, list.count - first)}};
        context_progress(self->context, &(clsvm_progress){.phase = "predicting",
                                                          .done = end - (list.count - first),
                                                          .total = MAX(self->expected_rows, end)});
        ok = sum_slab(self, request, &slab, &pool, error) &&
             answer_slab(self, request, &slab, &pool, error);
        pool_free(&pool);
    }
    return ok;
}

/* Answers the rows that are pending. `rows` is room to list them. */
static bool run_passes(clsvm_predictor *self, struct request *request, int32_t *rows,
                       clsvm_error *error)
{
    int64_t job_rows = MAX(self->expected_rows, self->rows_done + request->x->rows);
    double vectors = self->vectors.rows;
    if (vectors > 0 && !choose_backend(self, (double)job_rows * vectors, error))
        return false;
    request->quick = self->backend && !request->out->decisions && !request->out->probabilities &&
                     !is_regression(self->model->type) &&
                     float_pays(self, request->x->rows * vectors);

    int32_t count = list_pending(request, rows);
    if (request->quick) {
        if (!run_pass(self, request, (struct row_list){rows, count}, error))
            return false;
        count = list_pending(request, rows);
        self->float_disappointed |= count > MOST_DOUBT * request->x->rows;
        request->quick = false;
    }
    if (!run_pass(self, request, (struct row_list){rows, count}, error))
        return false;
    return !list_pending(request, rows) ||
           FAIL(error, CLSVM_ERROR_NUMERIC,
                "row %lld: its decision value overflows; scale it as the training rows were scaled",
                (long long)self->rows_done + rows[0] + 1);
}

bool clsvm_predictor_run(clsvm_predictor *predictor, const clsvm_data *data,
                         const clsvm_predictions *out, clsvm_error *error)
{
    const clsvm_model *model = predictor->model;
    if (out->probabilities && (is_regression(model->type) || !clsvm_model_has_probabilities(model)))
        return FAIL(error, CLSVM_ERROR_ARGUMENT, "the model gives no probabilities of classes");
    if (data->x.rows == 0)
        return true;
    if (!out->labels)
        return FAIL(error, CLSVM_ERROR_ARGUMENT, "there is no array for the predicted labels");

    struct pool pool = {0};
    struct request request = {&data->x, out, .pending = TAKE(&pool, bool, data->x.rows)};
    int32_t *rows = TAKE(&pool, int32_t, data->x.rows);
    bool ok = pool_ok(&pool, error);
    if (ok) {
        memset(request.pending, true, (size_t)data->x.rows * sizeof(bool));
        do
            ok = run_passes(predictor, &request, rows, error);
        while (!ok && context_fall_back(predictor->context, error));
    }
    predictor->rows_done += data->x.rows;
    pool_free(&pool);
    return ok;
}

bool clsvm_predict(clsvm_context *context, const clsvm_model *model, const clsvm_data *data,
                   const clsvm_predictions *out, clsvm_error *error)
{
    clsvm_predictor *predictor = clsvm_predictor_new(context, model, data->x.rows, error);
    bool ok = predictor && clsvm_predictor_run(predictor, data, out, error);
    clsvm_predictor_free(predictor);
    return ok;
}
