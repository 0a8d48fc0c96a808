#include "tests/faults/fault.h"

#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    OWN_FRAMES = 3, /* is_new_chain(), fault_strikes() and the call that may fail */
    MOST_CHAINS = 1 << 14
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t chains[MOST_CHAINS];
static long counted;

__attribute__((noinline)) static bool is_new_chain(enum callers callers)
{
    void *frames[OWN_FRAMES + ALL_CALLERS];
    uint64_t hash = 0;
    for (int f = backtrace(frames, OWN_FRAMES + (int)callers); f-- > 0;)
        hash = (hash ^ (uintptr_t)frames[f]) * 0x100000001b3;
    for (long c = 0; c < counted; c++)
        if (chains[c] == hash)
            return false;
    if (counted == MOST_CHAINS)
        abort();
    chains[counted] = hash;
    return true;
}

bool fault_strikes(const char *kind, const char *call, enum callers callers)
{
    const char *wish = getenv("FAULT");
    if (!wish || strncmp(wish, kind, strlen(kind)) != 0)
        return false;
    long number = strtol(wish + strlen(kind) + 1, NULL, 10);
    pthread_mutex_lock(&lock);
    bool strikes =
        counted < number && (getenv("FAULT_EVERY") || is_new_chain(callers)) && ++counted == number;
    pthread_mutex_unlock(&lock);
    if (strikes) {
        int file = creat("fault", 0666);
        if (file < 0 || write(file, call, strlen(call)) < 0 || close(file) != 0)
            abort();
    }
    return strikes;
}
