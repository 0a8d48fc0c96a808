#define VECTOR_BITS 128
#define REAL_BITS 64
#define ROUTINES portable_double_routines
#include "backend/cpu/simd/all.h"
