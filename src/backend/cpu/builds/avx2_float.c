#include "backend/cpu/routines.h"

#ifdef __x86_64__
#define VECTOR_BITS 256
#define REAL_BITS 32
#define ROUTINES avx2_float_routines
#include "backend/cpu/simd/all.h"
#endif
