/* The calls that can run out of memory, as the linker's --wrap hands them over. Libraries keep the
 * real ones: what they do without memory is not ours to test. */
#include "tests/faults/fault.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <zlib.h>

#define WRAP(type, name, failure, parameters, arguments)                                           \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        if (!fault_strikes("memory", #name, ALL_CALLERS))                                          \
            return __real_##name arguments;                                                        \
        errno = ENOMEM;                                                                            \
        return failure;                                                                            \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier) */
/* clang-format off */
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(int, posix_memalign, ENOMEM, (void **out, size_t alignment, size_t size), (out, alignment, size))
WRAP(char *, realpath, NULL, (const char *path, char *out), (path, out))
WRAP(FILE *, fopen, NULL, (const char *path, const char *mode), (path, mode))
WRAP(locale_t, newlocale, NULL, (int mask, const char *name, locale_t base), (mask, name, base))
WRAP(int, pthread_create, EAGAIN,
     (pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument),
     (thread, attributes, run, argument))
WRAP(int, inflateInit2_, Z_MEM_ERROR, (z_streamp stream, int bits, const char *version, int size),
     (stream, bits, version, size))
WRAP(int, deflateInit2_, Z_MEM_ERROR,
     (z_streamp stream, int level, int method, int bits, int memory, int strategy,
      const char *version, int size),
     (stream, level, method, bits, memory, strategy, version, size))
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier) */
