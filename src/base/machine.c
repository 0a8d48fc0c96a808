#include "base/machine.h"

#include <omp.h>
#include <unistd.h>

int machine_threads(void)
{
    return omp_get_max_threads();
}

size_t machine_memory(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}
