/* What this process may use of the machine, a container's limits included. */
#ifndef CLSVM_BASE_MACHINE_H
#define CLSVM_BASE_MACHINE_H

#include <stddef.h>

int machine_threads(void);

/* In bytes. It does not vary with other programs' use, so that runs repeat exactly. */
size_t machine_memory(void);

#endif
