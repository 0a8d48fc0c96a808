#include "backend/cpu/routines.h"

#ifdef __x86_64__
#define VECTOR_BITS 256
#define REAL_BITS 64
#define ROUTINES avx2_double_routines
#include "backend/cpu/simd/all.h"
#endif
