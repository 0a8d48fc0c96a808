/* Class labels, numbered in the order in which they came. */
#ifndef CLSVM_LEARN_LABELS_H
#define CLSVM_LEARN_LABELS_H

#include "clsvm.h"

/* Start from {0}. */
struct label_set {
    int32_t count, capacity;
    int32_t *labels;    /* by number */
    int32_t *ascending; /* the numbers, by label */
};

/* The label's number, or -1. */
int32_t label_find(const struct label_set *set, double label);

/* Gives a new label the number set->count. More than MAX_CLASSES is an error. */
bool label_add(struct label_set *set, int32_t label, clsvm_error *error);

void label_set_free(struct label_set *set);

#endif
