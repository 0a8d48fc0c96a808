#ifndef CLSVM_BASE_CLOCK_H
#define CLSVM_BASE_CLOCK_H

/* Seconds since some fixed moment; never steps back. */
double clock_seconds(void);

#endif
