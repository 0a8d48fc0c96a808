/* Rows with their labels. */
#ifndef CLSVM_DATA_DATASET_H
#define CLSVM_DATA_DATASET_H

#include "data/csr.h"

/* The arrays come from malloc(). */
struct clsvm_data {
    struct csr x;
    double *labels;        /* NULL if the rows have none */
    double *weights;       /* NULL if all are 1 */
    int32_t largest_index; /* explicit zeros count; 0 if there are no features */
};

#endif
