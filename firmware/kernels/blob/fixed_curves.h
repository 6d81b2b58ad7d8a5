// The reference's exponential and reciprocal, in fixed point.
//
// Qn is a 32-bit number with n bits before the point, besides its sign.
#pragma once

#include "job.h"

#define APART_IF_USED static __attribute__((noinline, unused))

// Little of this runs after a model has loaded, so it calls where faster code would inline.
APART_IF_USED int32_t product(int32_t a, int32_t b) { return doubling_high_multiply(a, b); }
APART_IF_USED int32_t shifted_down(int32_t x, int32_t bits) { return rounding_shift(x, bits); }
APART_IF_USED int32_t scaled(int32_t x, const Factor *factor) {
    return rescale(x, factor->multiplier, factor->shift);
}

APART_IF_USED int32_t shifted_up(int32_t x, int32_t bits) {
    if (x > INT32_MAX >> bits) return INT32_MAX;
    return x < INT32_MIN >> bits ? INT32_MIN : x * (1 << bits);
}

// e^x in Q0, for x <= 0 in Q4 or Q5.
APART_IF_USED int32_t exponential(int32_t x, int32_t integer_bits) {
    static const int32_t powers[] = {  // e^(-1/4), e^(-1/2), e^-1 ... e^-16
        1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242};
    const int32_t third = 715827883, at_minus_an_eighth = 1895147668;
    if (!x) return INT32_MAX;
    int32_t quarter = 1 << (29 - integer_bits);
    int32_t fraction = (x & (quarter - 1)) - quarter;
    // Taylor's series around -1/8 covers the fraction, and a power each bit of the rest.
    int32_t d = fraction * (1 << integer_bits) + (1 << 28);
    int32_t d2 = product(d, d), d3 = product(d2, d), d4 = product(d2, d2);
    int32_t tail = shifted_down(product(shifted_down(d4, 2) + d3, third) + d2, 1);
    int32_t result = at_minus_an_eighth + product(at_minus_an_eighth, d + tail);
    const int32_t *power = powers;
    for (int32_t rest = (fraction - x) >> (29 - integer_bits); rest; rest >>= 1, power++)
        if (rest & 1) result = product(result, *power);
    return result;
}

// 2 / (1 + x) in Q2, for x >= 0 in Q0, by Newton's method.
APART_IF_USED int32_t two_over_one_plus(int32_t x) {
    int32_t half = (int32_t)(((uint32_t)x + 0x80000000u) >> 1);
    int32_t guess = 1515870810 + product(half, -1010580540);  // 48/17 - 32/17 * half
    for (int i = 0; i < 3; i++)
        guess += shifted_up(product(guess, (1 << 29) - product(half, guess)), 2);
    return guess;
}
