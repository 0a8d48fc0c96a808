#include "cli/hint.h"

#include "base/arith.h"
#include "base/memory.h"
#include "cli/process.h"
#include "data/dataset.h"

#include <stdlib.h>

/* The hint must cost nothing beside reading, so it looks at a sample of the matrix. */
enum {
    SAMPLE_ROWS = 500,
    SAMPLE_FEATURES = 4096
};

/* The widest feature must span more than scaled or standardised data do, and this many times as
 * much as a quarter of the others: its squared differences then weigh 400 times as much. */
static const double WIDE_SPAN = 12, SPAN_RATIO = 20;

struct span {
    double low, high;
    int32_t feature, entries;
};

static double width(const struct span *span)
{
    return span->high - span->low;
}

static int widest_first(const void *a, const void *b)
{
    return COMPARE(width(b), width(a));
}

static void widen(struct span *span, double value)
{
    span->low = span->entries ? MIN(span->low, value) : value;
    span->high = span->entries ? MAX(span->high, value) : value;
    span->entries++;
}

/* Gathers the features that vary at the front of `spans`, and returns their number. */
static int32_t measure_spans(const struct csr *x, struct span *spans, int32_t features)
{
    int32_t rows = MIN(x->rows, SAMPLE_ROWS), varying = 0;
    for (int64_t i = 0; i < rows; i++) {
        int64_t row = i * x->rows / rows;
        for (int64_t e = x->start[row]; e < x->start[row + 1] && x->index[e] < features; e++)
            widen(&spans[x->index[e]], x->value[e]);
    }
    for (int32_t feature = 0; feature < features; feature++) {
        struct span span = spans[feature];
        span.feature = feature;
        if (span.entries < rows)
            widen(&span, 0);
        if (width(&span) > 0)
            spans[varying++] = span;
    }
    return varying;
}

void hint_at_scaling(const clsvm_data *data)
{
    clsvm_error error;
    int32_t features = MIN(data->largest_index, SAMPLE_FEATURES) + 1;
    struct span *spans = NEW(struct span, features, &error);
    require(spans, &error);
    int32_t count = measure_spans(&data->x, spans, features);
    qsort(spans, (size_t)count, sizeof *spans, widest_first);
    const struct span *wide = &spans[0], *narrow = &spans[count * 3 / 4];
    if (count > 1 && width(wide) > WIDE_SPAN && width(wide) > SPAN_RATIO * width(narrow))
        note("hint: feature %d spans about %.3g, but feature %d only %.3g; "
             "scaling with svm-scale will probably give a better model",
             wide->feature, width(wide), narrow->feature, width(narrow));
    free(spans);
}
