#include "learn/labels.h"

#include "base/memory.h"
#include "data/model.h"

#include <stdlib.h>
#include <string.h>

/* How many of the labels are smaller. */
static int32_t rank_of(const struct label_set *set, double label)
{
    int32_t low = 0, high = set->count;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        bool above = set->labels[set->ascending[middle]] < label;
        low = above ? middle + 1 : low;
        high = above ? high : middle;
    }
    return low;
}

int32_t label_find(const struct label_set *set, double label)
{
    int32_t rank = rank_of(set, label);
    if (rank == set->count || set->labels[set->ascending[rank]] != label)
        return -1;
    return set->ascending[rank];
}

bool label_add(struct label_set *set, int32_t label, clsvm_error *error)
{
    if (set->count == MAX_CLASSES)
        return FAIL(error, CLSVM_ERROR_INPUT,
                    "more than %d classes; to predict a quantity, use regression (-s 3)",
                    MAX_CLASSES);
    if (set->count == set->capacity) {
        int32_t capacity = 2 * set->capacity + 2;
        if (!RESIZE(set->labels, capacity, error) || !RESIZE(set->ascending, capacity, error))
            return false;
        set->capacity = capacity;
    }
    int32_t rank = rank_of(set, label);
    int32_t *place = set->ascending + rank;
    memmove(place + 1, place, (size_t)(set->count - rank) * sizeof *place);
    *place = set->count;
    set->labels[set->count++] = label;
    return true;
}

void label_set_free(struct label_set *set)
{
    free(set->labels);
    free(set->ascending);
    *set = (struct label_set){0};
}
