/* exp and tanh on vectors, and with them kernels/scalar.h on vectors. */
#ifndef CLSVM_BACKEND_CPU_SIMD_FUNCTIONS_H
#define CLSVM_BACKEND_CPU_SIMD_FUNCTIONS_H

#include "backend/cpu/simd/vector.h"

/* (2^r - 1) / r for |r| <= 1/2, interpolated at Chebyshev's nodes; the highest power first. The
 * error in 2^r is 4e-9 for floats and 6e-18 for doubles. */
static const real EXP2_SERIES[] = {
#if REAL_BITS == 32
    1.54531630e-4F, 1.33908634e-3F, 9.61808256e-3F, 5.55035711e-2F, 2.40226508e-1F, 6.93147188e-1F,
#else
    4.4549606010172113e-10, 7.07258594927111e-09,  1.0178062445829852e-07, 1.321544258792168e-06,
    1.525273382983615e-05,  1.540353044173605e-04, 1.3333558146416936e-03, 9.618129107606888e-03,
    5.55041086648216e-02,   0.24022650695910097,   0.6931471805599453,
#endif
};

/* Below this, exp() gives zero. It leaves room to multiply by a small weight without reaching the
 * denormals, which cost some processors a hundred cycles each. */
static const real EXP_FLOOR = BY_PRECISION(-55, -650);

typedef BY_PRECISION(uint32_t, uint64_t) unsigned_vector
    __attribute__((vector_size(sizeof(vector))));

/* e^x = 2^n (1 + rest series), with n a whole number. */
struct exponential {
    unsigned_vector exponent; /* adding it to the bits of a real multiplies that by 2^n */
    vector rest, series;
};

/* Meaningless for x below EXP_FLOOR. A NaN gives a NaN series. */
INLINE struct exponential split_exponential(vector x)
{
    enum {
        FRACTION_BITS = BY_PRECISION(23, 52)
    };

    /* Adding this rounds to a whole number, and leaves it in the lowest bits. */
    const vector rounder = splat((real)(3LL << (FRACTION_BITS - 1)));
    const vector log2_e = splat((real)M_LOG2E);
    vector whole = multiply_add(x, log2_e, rounder);
    vector rest = multiply_add(x, log2_e, rounder - whole);
    vector series = splat(EXP2_SERIES[0]);
    UNROLLED
    for (size_t term = 1; term < COUNT_OF(EXP2_SERIES); term++)
        series = multiply_add(series, rest, splat(EXP2_SERIES[term]));
    return (struct exponential){(unsigned_vector)whole << FRACTION_BITS, rest, series};
}

INLINE vector scale_by(vector x, unsigned_vector exponent)
{
    return (vector)((unsigned_vector)x + exponent);
}

/* For x up to 0. The error is about an ulp of the result plus an ulp of x. */
INLINE vector vector_exp(vector x)
{
    struct exponential e = split_exponential(x);
    vector result = scale_by(multiply_add(e.series, e.rest, splat(1)), e.exponent);
    return if_greater(splat(EXP_FLOOR), x, splat(0), result);
}

/* With m = e^(-2|x|) - 1, which is found without cancellation, tanh |x| = -m / (m + 2). */
INLINE vector vector_tanh(vector x)
{
    const bit_vector sign = (bit_vector)splat((real)-0.0);
    vector negative = (vector)((bit_vector)x | sign);
    struct exponential e = split_exponential(larger(splat(EXP_FLOOR), negative + negative));
    vector power = scale_by(splat(1), e.exponent);
    vector m = multiply_add(power, e.series * e.rest, power - 1);
    return (vector)(((bit_vector)(m / (m + 2)) & ~sign) | ((bit_vector)x & sign));
}

#define real vector
#define real_exp vector_exp
#define real_tanh vector_tanh
#define real_of splat
#define real_multiply_add multiply_add
#define real_at_least larger
#define real_if_positive(x, otherwise) if_greater(x, splat(0), x, otherwise)
#include "kernels/scalar.h"
#undef real

#endif
