/* A random stream that is the same on every platform. */
#ifndef CLSVM_BASE_RANDOM_H
#define CLSVM_BASE_RANDOM_H

#include <stdint.h>

enum {
    RANDOM_LAG = 31
};

/* A copy goes on from the same place. */
struct random_stream {
    uint32_t history[RANDOM_LAG];
    int oldest;
};

/* The stream that glibc's rand() gives after srand(seed). LIBSVM's is that of seed 1. */
struct random_stream random_start(uint32_t seed);

/* From 0 to 2^31 - 1. */
int32_t random_next(struct random_stream *stream);

void random_skip(struct random_stream *stream, int64_t draws);

/* LIBSVM's shuffle, which takes one draw for each item. */
void random_shuffle(struct random_stream *stream, int32_t *items, int32_t count);

#endif
