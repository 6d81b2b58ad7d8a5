// A blob's own libm. It is made of IEEE's basic operations, so every CPU gives the same bits.
//
// `square_root` rounds correctly. The others are within a few units of the last place.
#pragma once

#include "fixed_point.h"

#define SIGN_BIT 0x80000000u
#define INFINITY_BITS 0x7F800000u
#define LARGEST_FLOAT 0x1.FFFFFEp127f

INLINE uint32_t bits_of(float x) { return (union { float x; uint32_t bits; }){.x = x}.bits; }
INLINE float float_of(uint32_t bits) { return (union { float x; uint32_t bits; }){.bits = bits}.x; }

INLINE float magnitude(float x) { return float_of(bits_of(x) & ~SIGN_BIT); }
INLINE bool is_nan(float x) { return (bits_of(x) & ~SIGN_BIT) > INFINITY_BITS; }

float exp_of(float x);
float expm1_of(float x);  // e^x - 1, which keeps its digits near 0
float log_of(float x);
float logistic_of(float x);
float tanh_of(float x);
float erfc_of(float x);
float square_root(float x);
