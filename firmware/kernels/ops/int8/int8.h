// The last steps of most int8 kernels: a factor, a zero point and the limits.
#pragma once

#include "channel.h"
#include "steps.h"

#ifdef __ARM_FEATURE_MVE
#include "arch/mve/outputs.h"
#endif

#define NO_LIMITS ((Limits){-128, 127})

INLINE int32_t times(int32_t x, Factor factor) {
    return rescale(x, factor.multiplier, factor.shift);
}

INLINE int8_t limited(Limits limits, int32_t x, int32_t zero_point) {
    return (int8_t)clamp(wrapping_add(x, zero_point), limits.low, limits.high);
}

// Brings `count` outputs within the limits.
INLINE void limit(Limits limits, int8_t *out, int32_t count) {
    int32_t low = limits.low, high = limits.high;
    if (high - low < 255)
        for (int32_t i = 0; i < count; i++) out[i] = (int8_t)clamp(out[i], low, high);
}

// `out` may be either input.
void larger_of(int8_t *out, const int8_t *a, const int8_t *b, int32_t count);
