/* Which back end runs a job, and starting it. context.h is the way in for the layers above. */
#ifndef CLSVM_BACKEND_CHOICE_H
#define CLSVM_BACKEND_CHOICE_H

#include "backend/context.h"

#include <pthread.h>

enum device_wish {
    WISH_AUTO,
    WISH_CPU,
    WISH_GPU,
    WISH_OPENCL,
    WISH_NUMBER
};

struct choice {
    clsvm_context *context;
    enum device_wish wish;
    int number; /* for WISH_NUMBER */
    int rank;   /* which of the GPUs to take */

    struct backend *cpu;
    struct backend *opencl; /* NULL until needed */
    struct backend *latest;
    double waited; /* for OpenCL to start, in seconds */

    /* OpenCL is started once, perhaps on a thread, which owns the results until it is joined. */
    bool asked, starting;
    pthread_t starter;
    struct backend *started;
    clsvm_error start_error;
    bool has_gpu; /* usable or not */
};

/* Reads the device's name from the context's settings or from the environment. */
bool choice_open(struct choice *choice, clsvm_context *context, clsvm_error *error);
void choice_close(struct choice *choice);

/* These are context_expect(), context_wants_device(), context_backend() and context_fall_back(). */
void choice_expect(struct choice *choice, const struct workload *least);
bool wants_opencl(const struct choice *choice, const struct workload *workload);
struct backend *choose_backend(struct choice *choice, const struct workload *workload,
                               clsvm_error *error);
bool choice_fall_back(struct choice *choice, const clsvm_error *error);

#endif
