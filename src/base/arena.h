/* Memory that is used again and again, which spares the page faults of getting it afresh. */
#ifndef CLSVM_BASE_ARENA_H
#define CLSVM_BASE_ARENA_H

#include "base/memory.h"

/* Start from {0}. */
struct arena {
    struct pool pool;
    void *memory;
    size_t bytes;
};

static inline void arena_free(struct arena *arena)
{
    pool_free(&arena->pool);
    *arena = (struct arena){0};
}

/* At least this much room, or NULL. What it held may be lost. */
static inline void *arena_room(struct arena *arena, size_t bytes, clsvm_error *error)
{
    if (!arena->memory || bytes > arena->bytes) {
        arena_free(arena);
        arena->memory = TAKE(&arena->pool, char, bytes);
        arena->bytes = bytes;
    }
    return pool_ok(&arena->pool, error) ? arena->memory : NULL;
}

#endif
