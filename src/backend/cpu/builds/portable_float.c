#define VECTOR_BITS 128
#define REAL_BITS 32
#define ROUTINES portable_float_routines
#include "backend/cpu/simd/all.h"
