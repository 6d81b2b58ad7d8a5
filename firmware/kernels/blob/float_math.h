// A blob's own libm. It is made of IEEE's basic operations, so every CPU gives the same bits.
//
// `square_root` rounds correctly. The others are within a few units of the last place.
#pragma once

#include "fixed_point.h"

#define SIGN_BIT 0x80000000u
#define INFINITY_BITS 0x7F800000u
#define NAN_BITS 0x7FC00000u
#define LARGEST_FLOAT 0x1.FFFFFEp127f

INLINE uint32_t bits_of(float x) { return (union { float x; uint32_t bits; }){.x = x}.bits; }
INLINE float float_of(uint32_t bits) { return (union { float x; uint32_t bits; }){.bits = bits}.x; }

// At any address.
INLINE float float_at(const int8_t *at) { return float_of((uint32_t)load32(at)); }

// These pick as C++ does, whatever the signs of two zeros.
INLINE float larger(float a, float b) { return a < b ? b : a; }
INLINE float smaller(float a, float b) { return b < a ? b : a; }

INLINE float magnitude(float x) { return float_of(bits_of(x) & ~SIGN_BIT); }
INLINE bool is_nan(float x) { return (bits_of(x) & ~SIGN_BIT) > INFINITY_BITS; }

float exp_of(float x);
float expm1_of(float x);  // e^x - 1, which keeps its digits near 0
float log_of(float x);
float logistic_of(float x);
float tanh_of(float x);
float erfc_of(float x);
float square_root(float x);
