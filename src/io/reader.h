/* Gathers the rows of an input, in rounds. In a round each thread in turn claims a block, which is
 * where gzip is inflated, and parses it while the others claim theirs. Then all threads copy the
 * rows into place. Only the rows grow with the file; the text is never held. */
#ifndef CLSVM_IO_READER_H
#define CLSVM_IO_READER_H

#include "base/memory.h"
#include "io/rows.h"

struct reader {
    struct input *input; /* borrowed */
    struct row_format format;
    int threads;
    struct findings findings; /* of all lines so far */
    double bytes;             /* the text so far */
    bool not_a_row;           /* as in struct parsed, after a failure */

    struct block *blocks; /* [threads] */
    struct slot *slots;   /* [slot_count]: the blocks of a round, parsed */
    int slot_count;
    struct pool pool;
};

/* The reader must be freed even if this fails. */
bool reader_start(struct reader *reader, struct input *input, struct row_format format, int threads,
                  clsvm_error *error);

/* Fills empty `rows` from about `text_bytes` of text, which may be INFINITY, or until the input
 * stalls. After an error in the text, they hold the rows before it. */
bool reader_gather(struct reader *reader, double text_bytes, struct rows *rows, clsvm_error *error);

void reader_free(struct reader *reader);

#endif
