#include "backend/cpu/crew.h"

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/arith.h"
#include "base/clock.h"

/* In nanoseconds. */
static const double THREAD_TIME = 200e3; /* the work that repays starting or waking a thread */
static const double TASK_TIME = 4e3;     /* the work that repays handing a task to another core */

/* A waiting thread offers its core to others for this long and then sleeps. It outlasts the serial
 * part of a round, because a sleeper takes tens of microseconds to wake. */
static const double PATIENCE_SECONDS = 500e-6;

enum {
    TASKS_PER_THREAD = 8, /* enough that threads finish close together */
    LOOKS_PER_YIELD = 256 /* a look takes about a nanosecond, a yield some hundreds */
};

struct board {
    /* Written only while no task is unfinished, and read only by a thread that holds one. */
    struct job job;
    int64_t jobs_posted;

    _Alignas(64) atomic_int unclaimed; /* 0 or less when there is none */
    atomic_bool dismissed;
    _Alignas(64) atomic_int unfinished;
    _Alignas(64) atomic_int sleepers;
    atomic_size_t refused;
    pthread_mutex_t lock;
    pthread_cond_t changed;
};

static bool has_news(struct board *board)
{
    return board->unclaimed > 0 || board->dismissed;
}

static bool is_finished(struct board *board)
{
    return board->unfinished == 0;
}

static inline void await(struct board *board, bool (*ready)(struct board *))
{
    double since = clock_seconds();
    do {
        for (int look = 0; look < LOOKS_PER_YIELD; look++)
            if (ready(board))
                return;
        sched_yield();
    } while (clock_seconds() - since < PATIENCE_SECONDS);

    pthread_mutex_lock(&board->lock);
    board->sleepers++;
    while (!ready(board))
        pthread_cond_wait(&board->changed, &board->lock);
    board->sleepers--;
    pthread_mutex_unlock(&board->lock);
}

static void announce(struct board *board)
{
    if (board->sleepers == 0)
        return;
    pthread_mutex_lock(&board->lock);
    pthread_cond_broadcast(&board->changed);
    pthread_mutex_unlock(&board->lock);
}

/* `prepared` is the number of the last job for which this thread has prepared. */
static void take_tasks(struct board *board, struct workspace *space, int64_t *prepared)
{
    for (int left; (left = board->unclaimed--) > 0;) {
        const struct job *job = &board->job;
        bool fresh = job->prepare && *prepared != board->jobs_posted;
        *prepared = board->jobs_posted;
        if (!board->refused && ((fresh && !job->prepare(job->argument, space)) ||
                                !job->work(job->argument, job->tasks - left, space)))
            board->refused = space->refused;
        if (--board->unfinished == 0)
            announce(board);
    }
}

bool crew_share(struct crew *crew, const struct job *job)
{
    struct board *board = crew->board;
    if (!board || job->tasks <= 1) {
        bool ok = !job->prepare || job->prepare(job->argument, crew->space);
        for (int32_t task = 0; ok && task < job->tasks; task++)
            ok = job->work(job->argument, task, crew->space);
        return ok;
    }

    board->job = *job;
    board->jobs_posted++;
    board->unfinished = job->tasks;
    board->unclaimed = job->tasks;
    announce(board);
    int64_t prepared = 0;
    take_tasks(board, crew->space, &prepared);
    await(board, is_finished);
    crew->space->refused = board->refused;
    return !crew->space->refused;
}

int32_t crew_grain(const struct crew *crew, int32_t count, double time)
{
    double even = crew->size > 1 ? (double)count / (crew->size * TASKS_PER_THREAD) : count;
    double worthwhile = TASK_TIME / time;
    int32_t grain = (int32_t)CLAMP(MAX(even, worthwhile), 1, 1 << 30);
    return ROUND_UP(grain, BLOCK_ROWS);
}

static bool work_alone(void *argument, int32_t item, struct workspace *space)
{
    const struct batch *batch = argument;
    return batch->work(batch->argument, item, &(struct crew){1, space, NULL});
}

static bool lead(struct crew *crew, struct batch batch)
{
    if (batch.count >= TASKS_PER_THREAD * crew->size)
        return crew_share(crew, &(struct job){&batch, batch.count, NULL, work_alone});
    for (int32_t item = 0; item < batch.count; item++)
        if (!batch.work(batch.argument, item, crew))
            return false;
    return true;
}

/* A thread that gets no workspace leaves the tasks to the others. */
static void assist(struct cpu *cpu, struct board *board)
{
    struct workspace *space = workspace_borrow(cpu);
    if (!space)
        return;
    for (int64_t prepared = 0; !board->dismissed; await(board, has_news))
        take_tasks(board, space, &prepared);
    workspace_return(cpu, space);
}

static bool lead_team(struct cpu *cpu, int threads, struct workspace *space,
                      const struct batch *batch)
{
    struct board board = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    bool ok = false;
#pragma omp parallel num_threads(threads)
    if (omp_get_thread_num() == 0) {
        ok = lead(&(struct crew){omp_get_num_threads(), space, &board}, *batch);
        board.dismissed = true;
        announce(&board);
    } else {
        assist(cpu, &board);
    }
    pthread_cond_destroy(&board.changed);
    pthread_mutex_destroy(&board.lock);
    return ok;
}

bool crew_run(struct cpu *cpu, const struct batch *batch, clsvm_error *error)
{
    struct workspace *space = workspace_borrow(cpu);
    if (!space)
        return fail_memory(sizeof *space, error);

    /* All threads or one: libgomp ends and restarts threads whenever the size of a team changes. */
    int threads = cpu->base.threads;
    bool ok = threads > 1 && batch->time >= 2 * THREAD_TIME && !omp_in_parallel()
                  ? lead_team(cpu, threads, space, batch)
                  : lead(&(struct crew){1, space, NULL}, *batch);
    if (!ok)
        fail_memory(space->refused, error);
    workspace_return(cpu, space);
    return ok;
}
