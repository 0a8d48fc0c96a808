/* Products with a table of kernel values, and its transposition. */
#ifndef CLSVM_BACKEND_CPU_SIMD_TABLE_H
#define CLSVM_BACKEND_CPU_SIMD_TABLE_H

#include "backend/cpu/simd/block.h"

enum {
    STRETCH = 2048,   /* rows summed at once; their doubles stay in the first-level cache */
    GATHER_SPREAD = 8 /* rows further apart than this, on average, are fetched one by one */
};

/* The values K(a, b) for one b, indexed by a. */
INLINE const real *table_row(const struct packed *table, int32_t b)
{
    return (const real *)table->values + table->start[b];
}

/* SHORT_SUM rows of a table with their weights. Spare ones repeat the last, with no weight. */
struct terms {
    const real *rows[SHORT_SUM];
    vector weights[SHORT_SUM];
    double scale;
};

INLINE void take_terms(struct terms *terms, const struct packed *table, struct span basis,
                       const double *weights, int32_t offset)
{
    terms->scale = scale_of(weights, basis.count);
    for (int t = 0; t < SHORT_SUM; t++) {
        terms->rows[t] = table_row(table, span_row(basis, MIN(t, basis.count - 1))) + offset;
        terms->weights[t] = splat(t < basis.count ? (real)(weights[t] / terms->scale) : 0);
    }
}

/* Adds to LANES sums the values from `at` on or, if there are picks, those that they name. */
INLINE void add_terms(const struct terms *terms, int32_t at, const int32_t *picks, double *sums)
{
    vector sum = splat(0);
    UNROLLED
    for (int t = 0; t < SHORT_SUM; t++) {
        const real *row = terms->rows[t];
#define PICKED(lane, first) row[picks[(first) + (lane)]]
        vector values = picks ? (vector){EACH_LANE(PICKED, at)} : load_unaligned(row + at);
        sum = multiply_add(values, terms->weights[t], sum);
    }
    UNROLLED
    for (int lane = 0; lane < LANES; lane += DOUBLE_LANES)
        *(double_vector *)(sums + at + lane) += terms->scale * load_widened((real *)&sum + lane);
}

/* The first rows of a span that lie within STRETCH of each other, or STRETCH scattered ones. */
struct stretch {
    int32_t count;
    int32_t lowest, length; /* the range to read whole; a length of 0 if they are to be picked */
};

static struct stretch next_stretch(struct span rows)
{
    int32_t lowest = span_row(rows, 0), highest = lowest, count = 1;
    for (; count < rows.count; count++) {
        int32_t row = span_row(rows, count);
        if (MAX(highest, row) - MIN(lowest, row) >= STRETCH)
            break;
        lowest = MIN(lowest, row);
        highest = MAX(highest, row);
    }
    int32_t length = highest - lowest + 1;
    if (count >= LANES && length / GATHER_SPREAD <= count)
        return (struct stretch){count, lowest, length};
    return (struct stretch){MIN(rows.count, STRETCH), 0, 0};
}

static void accumulate_stretch(const struct packed *table, struct span rows, struct stretch stretch,
                               struct row_list basis, const double *weights, double *out)
{
    /* The last, partial vector of a range is picked too, so that nothing past it is read. */
    int32_t whole = stretch.length / LANES * LANES;
    int32_t needed = stretch.length ? stretch.length : rows.count, end = ROUND_UP(needed, LANES);
    int32_t picks[STRETCH];
    for (int32_t i = whole; i < end; i++)
        picks[i] = stretch.length ? MIN(i, needed - 1) : span_row(rows, MIN(i, needed - 1));
    _Alignas(vector) double sums[STRETCH];
    memset(sums, 0, (size_t)end * sizeof *sums);

    for (int64_t b = 0; b < basis.count; b += SHORT_SUM) {
        struct terms terms;
        take_terms(&terms, table, sub_span(whole_span(basis), b, SHORT_SUM), weights + b,
                   stretch.lowest);
        int32_t at = 0;
        for (; at < whole; at += LANES)
            add_terms(&terms, at, NULL, sums);
        for (; at < end; at += LANES)
            add_terms(&terms, at, picks, sums);
    }
    for (int32_t r = 0; r < rows.count; r++)
        out[r] += sums[stretch.length ? span_row(rows, r) - stretch.lowest : r];
}

static void accumulate_table(const struct packed *table, struct span rows, struct row_list basis,
                             const double *weights, double *out)
{
    for (int32_t first = 0; first < rows.count;) {
        struct stretch stretch = next_stretch(sub_span(rows, first, rows.count));
        accumulate_stretch(table, sub_span(rows, first, stretch.count), stretch, basis, weights,
                           out + first);
        first += stretch.count;
    }
}

static void transpose(const void *from, int32_t rows, int32_t columns, void *to, size_t stride)
{
    size_t step = stride / LANES;
    for (int32_t c = 0; c < columns; c += LANES) {
        for (int32_t r = 0; r < rows; r += LANES) {
            vector square[LANES];
            UNROLLED
            for (int i = 0; i < LANES; i++)
                square[i] = ((const vector *)from)[MIN(r + i, rows - 1) * step + c / LANES];
            transpose_square(square);
            UNROLLED
            for (int i = 0; i < LANES; i++)
                ((vector *)to)[(c + i) * step + r / LANES] = square[i];
        }
    }
}

#endif
