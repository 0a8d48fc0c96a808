/* Pixels, counts and flags are small whole multiples of one step. As 16-bit integers such rows are
 * multiplied twice as fast as floats, and their sums are exact. */
#ifndef CLSVM_BACKEND_CPU_LATTICE_H
#define CLSVM_BACKEND_CPU_LATTICE_H

#include "data/layout.h"

struct lattice {
    double step;         /* 0 if the rows lie on no lattice */
    struct packed pairs; /* the rows again, with two multiples in the place of each float */
};

/* Looks for a lattice so near to the rows that products err no more than kernel_noise() allows for
 * floats. Its memory comes from the rows' pool. False only if that is refused. */
bool lattice_find(struct lattice *lattice, struct packed *rows, const struct layout *layout,
                  int threads, clsvm_error *error);

#endif
