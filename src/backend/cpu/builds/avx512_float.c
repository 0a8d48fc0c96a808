#include "backend/cpu/routines.h"

#ifdef __x86_64__
#define VECTOR_BITS 512
#define REAL_BITS 32
#define ROUTINES avx512_float_routines
#include "backend/cpu/simd/all.h"
#endif
