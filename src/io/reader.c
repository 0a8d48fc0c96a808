#include "io/reader.h"

#include "base/arith.h"
#include "base/machine.h"
#include "base/memory.h"

#include <inttypes.h>
#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* More would even out the threads' work a little, and cost memory and cache. */
    SLOTS_PER_THREAD = 4,
    FEWEST_SLOTS = 16, /* inflating pauses between rounds, so these must not be short */
    /* One thread reads this much sooner than others can be started. */
    SERIAL_BYTES = 2 * BLOCK_BYTES,
    /* Arrays grow to the size that the text so far foretells, but trust it only this far. */
    MOST_GROWTH = 32,
    /* Finding out how much memory there is takes longer than reading a small file. */
    MODEST_BYTES = 64 << 20
};

/* The size of some rows. */
struct extent {
    int64_t rows, entries, numbers;
};

struct slot {
    _Alignas(64) struct parsed parsed; /* no cache line is shared between threads */
    bool unreadable;                   /* the error is the input's, and complete */
    struct extent first;               /* the rows before its own */
};

struct round {
    struct reader *reader;
    double byte_limit;    /* on reader->bytes */
    pthread_mutex_t lock; /* guards the input, reader->bytes and what follows */
    int claimed;
    bool failed;
};

bool reader_start(struct reader *reader, struct input *input, struct row_format format, int threads,
                  clsvm_error *error)
{
    *reader = (struct reader){.input = input, .format = format, .threads = threads};
    reader->slot_count = MAX(SLOTS_PER_THREAD * threads, FEWEST_SLOTS);
    reader->blocks = TAKE_ZEROED(&reader->pool, struct block, threads);
    reader->slots = TAKE_ZEROED(&reader->pool, struct slot, reader->slot_count);
    return pool_ok(&reader->pool, error);
}

void reader_free(struct reader *reader)
{
    for (int t = 0; reader->blocks && t < reader->threads; t++)
        text_free(&reader->blocks[t].text);
    for (int s = 0; reader->slots && s < reader->slot_count; s++)
        rows_free(&reader->slots[s].parsed.rows);
    pool_free(&reader->pool);
}

static bool has_more(const struct reader *reader, double byte_limit)
{
    return reader->bytes < byte_limit && !input_ended(reader->input) && !reader->input->stalled;
}

/* The slot for the next block, or NULL when the round is over. */
static struct slot *claim(struct round *round, struct block *block, bool previous_failed)
{
    struct reader *reader = round->reader;
    struct slot *slot = NULL;
    pthread_mutex_lock(&round->lock);
    round->failed |= previous_failed;
    if (!round->failed && round->claimed < reader->slot_count &&
        has_more(reader, round->byte_limit)) {
        slot = &reader->slots[round->claimed++];
        round->failed = slot->unreadable = !input_claim(reader->input, block, &slot->parsed.error);
        reader->bytes += (double)block->text.length;
    }
    pthread_mutex_unlock(&round->lock);
    return slot;
}

static void parse_blocks(struct round *round, struct block *block)
{
    const struct reader *reader = round->reader;
    bool failed = false;
    for (struct slot *slot; (slot = claim(round, block, failed));) {
        if (!slot->unreadable)
            slot->unreadable = !input_fetch(reader->input, block, &slot->parsed.error);
        failed = slot->unreadable || !parse_block(block, &reader->format, &slot->parsed);
    }
}

static bool check_columns(const struct reader *reader, clsvm_error *error)
{
    struct sighting fewest = reader->findings.fewest_columns;
    int64_t needed = MAX(reader->format.rules.columns, reader->findings.largest_serial.value);
    return !fewest.line || fewest.value >= needed ||
           input_fail(reader->input, fewest.line, error,
                      "the row has %" PRId64
                      " kernel values, but the %s uses serial number %" PRId64
                      "; write one for every training row",
                      fewest.value, reader->format.rules.training ? "file" : "model", needed);
}

/* Places a slot's rows after those before it, and takes in its lines and findings. */
static void place_slot(struct reader *reader, struct slot *slot, struct extent *extent)
{
    const struct parsed *parsed = &slot->parsed;
    slot->first = *extent;
    extent->rows += parsed->rows.x.rows;
    extent->entries += parsed->rows.entry_count;
    extent->numbers += parsed->rows.number_count;
    findings_merge(&reader->findings, &parsed->findings, reader->input->line);
    reader->input->line += parsed->lines;
}

static bool check_size(const struct reader *reader, struct extent extent, clsvm_error *error)
{
    if (extent.rows > MOST_ROWS)
        return input_fail(reader->input, 0, error,
                          "more rows than the limit of %d; take a sample of them", MOST_ROWS);
    size_t bytes = (size_t)extent.entries * (sizeof(int32_t) + sizeof(double)) +
                   (size_t)extent.rows * sizeof(int64_t) + (size_t)extent.numbers * sizeof(double);
    if (bytes > MODEST_BYTES && bytes > machine_memory())
        return FAIL(error, CLSVM_ERROR_MEMORY,
                    "out of memory: the rows of %s need more than the %zu MiB that there are",
                    reader->input->source.name.text, machine_memory() >> 20);
    return true;
}

/* Makes room for the extent, and where there is too little, for `growth` times as much. */
static bool make_room(struct rows *rows, struct extent extent, double growth, clsvm_error *error)
{
    if (extent.rows >= rows->start_capacity) {
        int64_t capacity = MIN((int64_t)(growth * (double)extent.rows), MOST_ROWS);
        int64_t width = extent.rows ? extent.numbers / extent.rows : 0;
        if (!rows_resize_starts(rows, capacity + 1, error) ||
            !rows_resize_numbers(rows, capacity * width, error))
            return false;
        prefer_huge_pages(rows->x.start);
        prefer_huge_pages(rows->numbers);
    }
    if (extent.entries > rows->entry_capacity || !rows->x.index) {
        if (!rows_resize_entries(rows, (int64_t)(growth * (double)extent.entries), error))
            return false;
        prefer_huge_pages(rows->x.index);
        prefer_huge_pages(rows->x.value);
    }
    return true;
}

/* By what factor rows are likely to grow, if they come from the text between two places. */
static double expected_growth(const struct reader *reader, double first_byte, double byte_limit)
{
    if (!has_more(reader, byte_limit))
        return 1;
    double done = MAX(reader->bytes - first_byte, 1);
    double coming = MIN(source_remaining(&reader->input->source), byte_limit - reader->bytes);
    /* The margin makes one guess enough. The floor keeps growth geometric, as for a pipe. */
    return CLAMP(1 + 1.05 * coming / done, 1.5, MOST_GROWTH);
}

static void copy_slot(struct rows *rows, const struct slot *slot)
{
    const struct rows *part = &slot->parsed.rows;
    if (part->x.rows == 0)
        return;
    for (int32_t r = 1; r <= part->x.rows; r++)
        rows->x.start[slot->first.rows + r] = slot->first.entries + part->x.start[r];
    size_t entries = (size_t)part->entry_count, numbers = (size_t)part->number_count;
    memcpy(rows->x.index + slot->first.entries, part->x.index, entries * sizeof *part->x.index);
    memcpy(rows->x.value + slot->first.entries, part->x.value, entries * sizeof *part->x.value);
    memcpy(rows->numbers + slot->first.numbers, part->numbers, numbers * sizeof *part->numbers);
}

static bool report_slot(struct reader *reader, const struct slot *slot, clsvm_error *error)
{
    reader->not_a_row = !slot->unreadable && slot->parsed.not_a_row;
    *error = slot->parsed.error;
    if (slot->unreadable || error->status != CLSVM_ERROR_INPUT)
        return false;
    return input_locate(reader->input, reader->input->line, error);
}

static bool run_round(struct reader *reader, double first_byte, double byte_limit,
                      struct rows *rows, clsvm_error *error)
{
    bool parallel = reader->bytes >= SERIAL_BYTES;
    double round_end = parallel ? reader->bytes + reader->slot_count * BLOCK_BYTES : SERIAL_BYTES;
    struct round round = {reader, MIN(round_end, byte_limit), PTHREAD_MUTEX_INITIALIZER, 0, false};
#pragma omp parallel num_threads(reader->threads) if (parallel)
    parse_blocks(&round, &reader->blocks[omp_get_thread_num()]);
    pthread_mutex_destroy(&round.lock);

    struct extent extent = {rows->x.rows, rows->entry_count, rows->number_count};
    const struct slot *failure = NULL;
    int placed = 0;
    for (int s = 0; s < round.claimed && !failure; s++) {
        struct slot *slot = &reader->slots[s];
        if (slot->parsed.error.status != CLSVM_OK)
            failure = slot;
        if (!slot->unreadable) {
            place_slot(reader, &reader->slots[placed++], &extent);
            rows->largest_index = MAX(rows->largest_index, slot->parsed.rows.largest_index);
        }
    }
    double growth = failure ? 1 : expected_growth(reader, first_byte, byte_limit);
    if (!check_size(reader, extent, error) || !make_room(rows, extent, growth, error))
        return false;
#pragma omp parallel for num_threads(reader->threads) if (parallel && placed > 1)
    for (int s = 0; s < placed; s++)
        copy_slot(rows, &reader->slots[s]);
    rows->x.rows = (int32_t)extent.rows;
    rows->entry_count = extent.entries;
    rows->number_count = extent.numbers;
    return failure ? report_slot(reader, failure, error) : check_columns(reader, error);
}

bool reader_gather(struct reader *reader, double text_bytes, struct rows *rows, clsvm_error *error)
{
    double first_byte = reader->bytes, byte_limit = first_byte + MAX(text_bytes, 1);
    do {
        if (!run_round(reader, first_byte, byte_limit, rows, error))
            return false;
    } while (has_more(reader, byte_limit));
    return rows_resize_starts(rows, (int64_t)rows->x.rows + 1, error) &&
           rows_resize_entries(rows, rows->entry_count, error) &&
           rows_resize_numbers(rows, rows->number_count, error);
}
