/* Random data sets, and a check of models that uses nothing but plain loops in double. */
#ifndef CLSVM_TESTS_LEARN_JUDGE_H
#define CLSVM_TESTS_LEARN_JUDGE_H

#include "data/dataset.h"
#include "data/model.h"
#include "tests/support/support.h"

/* For loop tests that run on both back ends: the CPU at even turns, OpenCL at odd ones. */
static inline const char *device_of_turn(int turn)
{
    return turn % 2 ? opencl_device() : "cpu";
}

/* Features as from random_csr(). The labels follow them, with some noise: 1 to `classes`, in about
 * equal numbers, or real values if `classes` is 0. */
clsvm_data *random_data(int32_t rows, int32_t columns, double density, int32_t classes);

/* The listed rows, with their labels. */
clsvm_data *some_rows(const clsvm_data *data, struct row_list list);

/* The rows of a precomputed kernel between `data` and the training rows `basis`. */
clsvm_data *precompute(const struct kernel *kernel, const clsvm_data *data,
                       const clsvm_data *basis);

/* Default options for the type and kernel. */
clsvm_options options_for(clsvm_type type, clsvm_kernel kernel);

clsvm_model *must_train(clsvm_context *context, const clsvm_data *data,
                        const clsvm_options *options);

/* The decision values of all rows, row after row, as scratch memory. */
double *plain_decisions(const clsvm_model *model, const clsvm_data *data);

/* The label or value of a row with these decision values. */
double plain_answer(const clsvm_model *model, const double *decisions);

/* Ends the test unless the model is feasible and meets the KKT conditions, rho included, to twice
 * the tolerance. It knows row weights and class weights, but not `balanced`. */
void require_optimal(const clsvm_model *model, const clsvm_data *data,
                     const clsvm_options *options);

/* Ends the test unless the two models' decision values on the data agree to the tolerance. */
void require_alike(const clsvm_model *a, const clsvm_model *b, const clsvm_data *data,
                   double tolerance);

/* A context on the CPU whose notes are counted, and the last of them kept. */
struct notes {
    int count;
    char last[1024];
};

clsvm_context *noting_context(struct notes *notes);

#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)

#endif
