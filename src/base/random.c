/* The additive generator x[n] = x[n - 31] + x[n - 3], seeded by Park and Miller's. */
#include "base/random.h"

enum {
    SHORT_LAG = 3,
    WARM_UP_DRAWS = 10 * RANDOM_LAG,
    SEED_MULTIPLIER = 16807
};

struct random_stream random_start(uint32_t seed)
{
    struct random_stream stream = {.oldest = SHORT_LAG};
    int64_t word = seed ? (int32_t)seed : 1;
    for (int i = 0; i < RANDOM_LAG; i++) {
        stream.history[i] = (uint32_t)word;
        word = (word * SEED_MULTIPLIER % INT32_MAX + INT32_MAX) % INT32_MAX;
    }
    random_skip(&stream, WARM_UP_DRAWS);
    return stream;
}

int32_t random_next(struct random_stream *stream)
{
    int oldest = stream->oldest;
    int recent = oldest >= SHORT_LAG ? oldest - SHORT_LAG : oldest + RANDOM_LAG - SHORT_LAG;
    stream->history[oldest] += stream->history[recent];
    stream->oldest = oldest + 1 < RANDOM_LAG ? oldest + 1 : 0;
    return (int32_t)(stream->history[oldest] >> 1);
}

void random_skip(struct random_stream *stream, int64_t draws)
{
    for (; draws > 0; draws--)
        random_next(stream);
}

void random_shuffle(struct random_stream *stream, int32_t *items, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        int32_t other = i + random_next(stream) % (count - i), item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}
