#include "solver/sums.h"

#include <stdlib.h>

struct batch {
    struct product *products;
    int32_t count;
    int32_t *rows; /* the lists of all products, one after another */
    size_t listed;
};

static bool is_of_kind(const struct task *task, int kind)
{
    return task->request.at.count > 0 && (int)task->request.kind == kind;
}

/* Turns the requests of one kind into products whose bases are the support vectors. */
static bool gather(struct batch *batch, struct wave *wave, int kind, struct pool *pool,
                   clsvm_error *error)
{
    size_t variables = 0, rows = 0;
    for (const struct task *task = wave->tasks; task < wave->tasks + wave->count; task++)
        if (is_of_kind(task, kind)) {
            variables += (size_t)task->vectors + 1; /* one more is written than is kept */
            rows += (size_t)task->request.at.count;
            batch->count++;
        }
    if (batch->count == 0)
        return true;
    struct product *product = batch->products = TAKE(pool, struct product, batch->count);
    int32_t *next = batch->rows = TAKE(pool, int32_t, variables + rows);
    double *weight = TAKE(pool, double, variables);
    if (!pool_ok(pool, error))
        return false;

    for (const struct task *task = wave->tasks; task < wave->tasks + wave->count; task++) {
        if (!is_of_kind(task, kind))
            continue;
        const struct sum_request *request = &task->request;
        const struct program *program = task->program;
        *product = (struct product){
            .rows = {next, request->at.count}, .width = 1, .weights = weight, .out = request->sums};
        for (int32_t r = 0; r < request->at.count; r++)
            *next++ = kind == SUMS_AT_VARIABLES ? task_row(task, row_at(request->at, r))
                                                : row_at(request->at, r);
        int32_t vectors = 0;
        for (int32_t v = 0; v < program->count; v++) {
            next[vectors] = kind == SUMS_AT_VARIABLES ? task_row(task, v) : program->row[v];
            weight[vectors] = program->beta[v];
            vectors += program->beta[v] != 0;
        }
        product->basis = (struct row_list){next, vectors};
        next += vectors;
        weight += vectors;
        wave->entries += (double)vectors * request->at.count;
        product++;
    }
    batch->listed = (size_t)(next - batch->rows);
    return true;
}

void drop_exact_rows(struct wave *wave)
{
    wave->resident->backend->operations->release(wave->resident->backend, wave->exact);
    free(wave->exact_place);
    wave->exact = NULL;
    wave->exact_place = NULL;
}

/* Loads in double just the rows that the batch names, which are usually a small part of the data.
 */
static bool load_exact_rows(struct wave *wave, const struct batch *batch, struct pool *pool,
                            clsvm_error *error)
{
    const struct resident *resident = wave->resident;
    drop_exact_rows(wave);
    int32_t *named = TAKE(pool, int32_t, MIN(batch->listed, (size_t)resident->x->rows));
    int32_t *place = wave->exact_place = NEW(int32_t, resident->x->rows, error);
    if (!place || !pool_ok(pool, error))
        return false;
    int32_t count = 0;
    for (const int32_t *row = batch->rows; row < batch->rows + batch->listed; row++)
        if (!place[*row]) {
            named[count++] = *row;
            place[*row] = count;
        }
    wave->exact = resident->backend->operations->load(resident->backend, &resident->layout,
                                                      resident->x, (struct row_list){named, count},
                                                      resident_exact(resident), error);
    return wave->exact != NULL;
}

/* A matrix in double with the batch's rows, whose lists are renumbered to match. A second check
 * usually finds its rows among those of the first. */
static const struct matrix *exact_rows(struct wave *wave, struct batch *batch, struct pool *pool,
                                       clsvm_error *error)
{
    bool at_hand = wave->exact != NULL;
    for (size_t r = 0; at_hand && r < batch->listed; r++)
        at_hand = wave->exact_place[batch->rows[r]] > 0;
    if (!at_hand && !load_exact_rows(wave, batch, pool, error))
        return NULL;
    for (size_t r = 0; r < batch->listed; r++)
        batch->rows[r] = wave->exact_place[batch->rows[r]] - 1;
    return wave->exact;
}

static bool compute_kind(struct wave *wave, int kind, clsvm_error *error)
{
    struct backend *backend = wave->resident->backend;
    struct pool pool = {0};
    struct batch batch = {0};
    bool ok = gather(&batch, wave, kind, &pool, error);
    if (ok && batch.count > 0) {

        const struct matrix *matrix;
        if (kind == SUMS_AT_VARIABLES && wave->table)
            matrix = wave->table;
        else if (kind == SUMS_EXACT && wave->precision == PRECISION_FLOAT)
            matrix = exact_rows(wave, &batch, &pool, error);
        else
            matrix = resident_matrix(wave->resident, wave->precision, error);
        ok = matrix && backend->operations->multiply(backend, &wave->resident->kernel, matrix,
                                                     matrix, batch.products, batch.count, error);
    }
    pool_free(&pool);
    return ok;
}

bool compute_sums(struct wave *wave, clsvm_error *error)
{
    for (int kind = 0; kind < SUM_KINDS; kind++)
        if (!compute_kind(wave, kind, error))
            return false;
    return true;
}
