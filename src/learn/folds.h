/* LIBSVM's folds for cross-validation, and the answers that each fold's model gives. */
#ifndef CLSVM_LEARN_FOLDS_H
#define CLSVM_LEARN_FOLDS_H

#include "learn/expansion.h"
#include "learn/fit.h"

struct folds {
    int32_t count;
    bool calibrated; /* answers are the likeliest classes, so each fold has calibration folds */
    int32_t *order;  /* rows, fold after fold; the last fold also answers for those of no weight */
    int32_t *start;  /* [count + 1]: where each fold's rows that have weight begin in `order` */
    int32_t *fold_of, *others, *sorted_others; /* room for folds_split() */
    struct random_stream random;
    struct slab slab;
    struct pool pool;
};

/* Deals out the job's rows. The folds must be freed even after a failure. */
bool folds_deal(struct folds *folds, const struct job *job, int32_t count, clsvm_error *error);
void folds_free(struct folds *folds);

/* Opens the job's solver for this many cross-validations. */
bool folds_start(const struct folds *folds, struct job *job, const char *phase, int64_t times,
                 clsvm_error *error);

/* About how many numbers one fold's split and fit hold, a fit's memory included. */
double folds_footprint(const struct folds *folds, const struct job *job);

/* Trains on the other folds, and probes this one. The folds must be asked for in turn, because they
 * share a random stream. The split must be freed even after a failure. */
bool folds_split(struct folds *folds, const struct job *job, int32_t fold, struct split *split,
                 clsvm_error *error);

/* Fits the models, of which only the split, cost, tube and memory are set, and stores the answers
 * of each under the rows that it probes, unless it was settled already. answers[i].decisions may be
 * given if there are two classes; they are then positive for the first class of the whole data. */
bool folds_answer(struct folds *folds, struct job *job, struct fit *fits,
                  const clsvm_predictions *answers, int32_t count, clsvm_error *error);

/* How many folds or fits of this footprint to take on together. */
int32_t folds_at_once(double footprint);

#endif
