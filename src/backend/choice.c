#include "backend/choice.h"

#include "backend/cpu/costs.h"
#include "backend/opencl/opencl.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What a GPU adds to a command, in seconds: starting the driver and closing it again; and what it
 * adds to each job once it runs. */
static const double GPU_START = 0.46;
static const double GPU_CALL = 0.005;

/* A server's core, in a whole job, against the products that costs.h was fitted to. */
static const double SLOWNESS[] = {[FORM_DENSE] = 2.6, [FORM_SPARSE] = 3.1};

/* What a step takes beyond the GPU's time. */
static const double STEP_SECONDS = 0.8e-6;

/* The linear kernel's weight vector costs a pass over the rows for about this many kernel rows. */
static const double ROWS_PER_SWEEP[] = {[FORM_DENSE] = 200, [FORM_SPARSE] = 60};

/* Writing a value into a table, whose memory is fresh, in reads. */
static const double TABLE_WRITE = 9;

static bool parse_wish(struct choice *choice, const char *name)
{
    static const char *const NAMES[] = {
        [WISH_AUTO] = "auto", [WISH_CPU] = "cpu", [WISH_GPU] = "gpu", [WISH_OPENCL] = "opencl"};
    for (choice->wish = WISH_AUTO; choice->wish < WISH_NUMBER; choice->wish++)
        if (strcmp(name, NAMES[choice->wish]) == 0)
            return true;
    static const char PREFIX[] = "opencl:";
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
        return false;
    const char *digits = name + strlen(PREFIX);
    size_t length = strlen(digits);
    choice->number = (int)strtol(digits, NULL, 10);
    return length > 0 && length < 6 && strspn(digits, "0123456789") == length;
}

bool choice_open(struct choice *choice, clsvm_context *context, clsvm_error *error)
{
    *choice = (struct choice){.context = context};
    const clsvm_settings *settings = context_settings(context);
    const char *given = settings->device, *name = given ? given : getenv("CLSVM_DEVICE");
    if (name && (given || *name) && !parse_wish(choice, name))
        return FAIL(error, CLSVM_ERROR_ARGUMENT,
                    "unknown device '%.40s'%s; use auto, cpu, gpu, opencl or opencl:N", name,
                    given ? "" : " in CLSVM_DEVICE");
    choice->cpu = cpu_open(settings->threads, settings->cache_bytes, error);
    return choice->cpu != NULL;
}

/* The device that the wish names, usable or not, or NULL. The list has the best first. */
static const struct device_info *pick_device(const struct choice *choice,
                                             const struct device_info *devices, int count)
{
    if (choice->wish == WISH_NUMBER)
        return choice->number < count ? &devices[choice->number] : NULL;
    int usable_gpus = 0;
    while (usable_gpus < count && devices[usable_gpus].is_gpu && !devices[usable_gpus].unusable)
        usable_gpus++;
    if (usable_gpus > 0)
        return &devices[choice->rank % usable_gpus];
    for (int d = 0; d < count; d++)
        if (devices[d].is_gpu || choice->wish == WISH_OPENCL)
            return &devices[d];
    return NULL;
}

static void *start_opencl(void *argument)
{
    struct choice *choice = argument;
    clsvm_error *error = &choice->start_error;
    int count;
    struct device_info *devices = list_devices(&count, error);
    const struct device_info *device = devices ? pick_device(choice, devices, count) : NULL;
    const char *advice = device ? NULL : hidden_gpu_advice();
    choice->has_gpu = device || advice;
    if (device && device->unusable)
        error_set(error, CLSVM_ERROR_DEVICE, "%s cannot be used: %s", device->name,
                  device->unusable);
    else if (device)
        choice->started = opencl_open(device, context_settings(choice->context), error);
    else if (devices && choice->wish == WISH_NUMBER)
        error_set(error, CLSVM_ERROR_DEVICE, "there is no device opencl:%d; see --list-devices",
                  choice->number);
    else if (devices)
        error_set(error, CLSVM_ERROR_DEVICE, "OpenCL shows no %s: %s",
                  choice->wish == WISH_OPENCL ? "device" : "GPU",
                  advice ? advice : "install its vendor's OpenCL driver, or use --device cpu");
    free(devices);
    return NULL;
}

static void await_opencl(struct choice *choice)
{
    double before = clock_seconds();
    if (choice->starting)
        pthread_join(choice->starter, NULL);
    else if (!choice->asked)
        start_opencl(choice);
    choice->asked = true;
    choice->starting = false;
    choice->opencl = choice->started;
    choice->waited += clock_seconds() - before;
}

void choice_close(struct choice *choice)
{
    if (choice->starting)
        await_opencl(choice);
    choice->cpu->operations->close(choice->cpu);
    if (choice->opencl)
        choice->opencl->operations->close(choice->opencl);
}

/* Enough of a layout to price kernel values by. Words in text overlap more than chance would. */
static struct layout guess_layout(const struct backend *cpu, struct outline data)
{
    int32_t columns = MAX(data.columns, 1);
    bool dense = data.row_entries >= cpu->dense_from * columns;
    return (struct layout){.form = dense ? FORM_DENSE : FORM_SPARSE,
                           .columns = columns,
                           .row_entries = data.row_entries,
                           .overlap = data.row_entries * MAX(data.row_entries / columns, 0.03)};
}

static double cpu_seconds(const struct backend *cpu, const struct workload *workload)
{
    struct layout layout = guess_layout(cpu, workload->data);
    struct kernel kernel = {.type = workload->kernel};
    double cost = cpu->operations->entry_cost(cpu, &kernel, &layout, PRECISION_FLOAT);
    double reads = workload->kernel_values * cost;
    if (kernel.type == CLSVM_LINEAR)
        reads = workload->steps > 0
                    ? workload->kernel_values * layout.row_entries / ROWS_PER_SWEEP[layout.form]
                    : 0;
    else if (workload->table_values > 0)
        reads = MIN(reads, workload->table_values * (cost + TABLE_WRITE) + workload->kernel_values);
    double speedup = pow(cpu->threads, workload->programs > 1 ? 0.95 : 0.85);
    return reads * SLOWNESS[layout.form] * TABLE_READ_TIME * 1e-9 / speedup +
           workload->steps * STEP_SECONDS / CLAMP(workload->programs, 1, cpu->threads);
}

bool wants_opencl(const struct choice *choice, const struct workload *workload)
{
    if (choice->wish != WISH_AUTO)
        return choice->wish != WISH_CPU;
    /* Sending its values would take longer than using them. */
    if (workload->kernel == CLSVM_PRECOMPUTED)
        return false;
    return cpu_seconds(choice->cpu, workload) > (choice->opencl ? GPU_CALL : GPU_START);
}

void choice_expect(struct choice *choice, const struct workload *least)
{
    if (!choice->asked && wants_opencl(choice, least))
        choice->asked = choice->starting =
            pthread_create(&choice->starter, NULL, start_opencl, choice) == 0;
}

static void give_up_gpu(struct choice *choice, const clsvm_error *cause)
{
    if (choice->has_gpu)
        context_note(choice->context, "going on with the CPU: %s", cause->message);
    choice->wish = WISH_CPU;
}

struct backend *choose_backend(struct choice *choice, const struct workload *workload,
                               clsvm_error *error)
{
    if (wants_opencl(choice, workload)) {
        await_opencl(choice);
        if (choice->opencl)
            return choice->latest = choice->opencl;
        if (choice->wish != WISH_AUTO) {
            *error = choice->start_error;
            return NULL;
        }
        give_up_gpu(choice, &choice->start_error);
    }
    return choice->latest = choice->cpu;
}

bool choice_fall_back(struct choice *choice, const clsvm_error *error)
{
    if (choice->wish != WISH_AUTO || error->status != CLSVM_ERROR_DEVICE)
        return false;
    give_up_gpu(choice, error);
    return true;
}
