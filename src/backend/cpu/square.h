/* The kernel values among some rows, for a table or for a working set's tile. */
#ifndef CLSVM_BACKEND_CPU_SQUARE_H
#define CLSVM_BACKEND_CPU_SQUARE_H

#include "backend/cpu/crew.h"

/* out[b * stride + a] = K(rows[a], rows[b]). The stride is a multiple of WIDEST_VECTOR reals. */
bool fill_square(struct crew *crew, const struct operands *operands, struct row_list rows,
                 void *out, size_t stride);

#endif
