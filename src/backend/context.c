/* A context's settings and callbacks. */
#include "backend/context.h"

#include "backend/choice.h"
#include "backend/opencl/opencl.h"
#include "base/machine.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct clsvm_context {
    clsvm_settings settings;
    struct choice choice;
};

clsvm_context *clsvm_context_new(const clsvm_settings *settings, clsvm_error *error)
{
    clsvm_context *context = NEW(clsvm_context, 1, error);
    if (!context)
        return NULL;
    if (settings)
        context->settings = *settings;
    if (context->settings.threads <= 0)
        context->settings.threads = machine_threads();
    if (!choice_open(&context->choice, context, error)) {
        free(context);
        return NULL;
    }
    context->settings.device = NULL; /* the caller's string need not outlive this call */
    return context;
}

void clsvm_context_free(clsvm_context *context)
{
    if (context)
        choice_close(&context->choice);
    free(context);
}

const char *clsvm_context_device(const clsvm_context *context)
{
    return context->choice.latest ? context->choice.latest->name : "cpu";
}

void context_expect(clsvm_context *context, const struct workload *least)
{
    choice_expect(&context->choice, least);
}

bool context_wants_device(const clsvm_context *context, const struct workload *workload)
{
    return wants_opencl(&context->choice, workload);
}

struct backend *context_cpu(const clsvm_context *context)
{
    return context->choice.cpu;
}

struct backend *context_backend(clsvm_context *context, const struct workload *workload,
                                clsvm_error *error)
{
    return choose_backend(&context->choice, workload, error);
}

bool context_fall_back(clsvm_context *context, const clsvm_error *error)
{
    return choice_fall_back(&context->choice, error);
}

double context_start_seconds(const clsvm_context *context)
{
    const struct choice *choice = &context->choice;
    return choice->waited + (choice->opencl ? choice->opencl->build_seconds : 0);
}

void context_report_profile(clsvm_context *context)
{
    if (context->choice.opencl)
        opencl_report_profile(context->choice.opencl, context);
}

void context_prefer_gpu(clsvm_context *context, int rank)
{
    context->choice.rank = rank;
}

const clsvm_settings *context_settings(const clsvm_context *context)
{
    return &context->settings;
}

__attribute__((format(printf, 3, 0))) static void
say(void (*callback)(void *, const char *), void *user, const char *format, va_list arguments)
{
    char text[2048];
    if (!callback)
        return;
    vsnprintf(text, sizeof text, format, arguments);
    callback(user, text);
}

void context_note(clsvm_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(context->settings.note, context->settings.user, format, arguments);
    va_end(arguments);
}

void context_log(clsvm_context *context, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(context->settings.log, context->settings.user, format, arguments);
    va_end(arguments);
}

void context_progress(clsvm_context *context, const clsvm_progress *progress)
{
    if (context->settings.progress)
        context->settings.progress(context->settings.user, progress);
}
