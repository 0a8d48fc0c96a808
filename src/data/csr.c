#include "data/csr.h"

#include "base/arith.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

int compare_indices(const void *a, const void *b)
{
    int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
    return COMPARE(left, right);
}

double csr_value(const struct csr *x, int32_t row, int32_t index)
{
    size_t length = (size_t)(x->start[row + 1] - x->start[row]);
    const int32_t *found =
        bsearch(&index, x->index + x->start[row], length, sizeof index, compare_indices);
    return found ? x->value[found - x->index] : 0;
}

struct outline csr_outline(const struct csr *x)
{
    struct outline outline = {x->rows, (double)x->start[x->rows] / MAX(x->rows, 1), 0};
    for (int64_t r = 0; r < x->rows; r += 1 + x->rows / 64)
        if (x->start[r + 1] > x->start[r])
            outline.columns = MAX(outline.columns, x->index[x->start[r + 1] - 1]);
    return outline;
}

bool csr_copy_rows(struct csr *out, const struct csr *x, struct row_list list, int threads,
                   clsvm_error *error)
{
    *out = (struct csr){.rows = list.count, .start = NEW(int64_t, (size_t)list.count + 1, error)};
    if (!out->start)
        return false;
    for (int32_t r = 0; r < list.count; r++) {
        int32_t row = row_at(list, r);
        out->start[r + 1] = out->start[r] + x->start[row + 1] - x->start[row];
    }
    int64_t entries = out->start[list.count];
    if (!RESIZE(out->index, entries, error) || !RESIZE(out->value, entries, error)) {
        csr_free(out);
        return false;
    }
#pragma omp parallel for num_threads(threads) if (entries > PARALLEL_ENTRIES)
    for (int32_t r = 0; r < list.count; r++) {
        int64_t from = x->start[row_at(list, r)], to = out->start[r];
        size_t length = (size_t)(out->start[r + 1] - to);
        if (length) {
            memcpy(out->index + to, x->index + from, length * sizeof *x->index);
            memcpy(out->value + to, x->value + from, length * sizeof *x->value);
        }
    }
    return true;
}

void csr_free(struct csr *x)
{
    free(x->start);
    free(x->index);
    free(x->value);
    *x = (struct csr){0};
}
