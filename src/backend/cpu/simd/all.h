/* Defines the table ROUTINES for vectors of VECTOR_BITS that hold reals of REAL_BITS. The headers
 * of this folder are its parts, and are included nowhere else. */

/* Everything that must keep the baseline instructions comes before the change of target. */
#include <float.h>
#include <math.h>
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#elif defined __aarch64__
#include <arm_neon.h>
#endif

#include "backend/cpu/routines.h"
#include "base/arith.h"

#define PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define BEGIN_TARGET(features)                                                                     \
    PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#else
#define BEGIN_TARGET(features) PRAGMA(GCC target(features))
#endif

#if VECTOR_BITS == 512
BEGIN_TARGET("avx512f,avx512dq,avx512bw,avx512vl,fma")
#elif VECTOR_BITS == 256
BEGIN_TARGET("avx2,fma")
#endif

#include "backend/cpu/simd/block.h"
#include "backend/cpu/simd/linear.h"
#include "backend/cpu/simd/peaks.h"
#include "backend/cpu/simd/smo.h"
#include "backend/cpu/simd/table.h"

#if defined __clang__ && VECTOR_BITS > 128
#pragma clang attribute pop
#endif

const struct routines ROUTINES = {
    .pack = pack,
    .weigh = weigh,
    .evaluate = evaluate,
    .accumulate = accumulate,
    .accumulate_table = accumulate_table,
    .transpose = transpose,
    .add_rows = add_rows,
    .project = project,
    .find_peaks = BY_PRECISION(NULL, find_peaks),
    .solve = solve,
};
