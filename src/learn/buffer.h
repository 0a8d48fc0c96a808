/* Memory that is used again and again, which spares the page faults of getting it afresh. */
#ifndef CLSVM_LEARN_BUFFER_H
#define CLSVM_LEARN_BUFFER_H

#include "base/memory.h"

/* Start from {0}. */
struct buffer {
    struct pool pool;
    void *memory;
    size_t bytes;
};

static inline void buffer_free(struct buffer *buffer)
{
    pool_free(&buffer->pool);
    *buffer = (struct buffer){0};
}

/* At least this much room, or NULL. What it held may be lost. */
static inline void *buffer_room(struct buffer *buffer, size_t bytes, clsvm_error *error)
{
    if (!buffer->memory || bytes > buffer->bytes) {
        buffer_free(buffer);
        buffer->memory = TAKE(&buffer->pool, char, bytes);
        buffer->bytes = bytes;
    }
    return pool_ok(&buffer->pool, error) ? buffer->memory : NULL;
}

#endif
