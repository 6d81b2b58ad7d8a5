// Sums to output bytes on an ESP32, with what a channel's outputs share worked out once.
#pragma once

#include "channel.h"

// Makes the compiler finish a value here. Stores that follow each other then share one barrier.
#define HOLD(value) ({ __asm__ volatile("" : "+r"(value)); })

// Limits for twice an output less its zero point, which is what the last rounding starts from.
typedef struct {
    int32_t low, high, offset;
} Doubled;

INLINE Doubled doubled_limits(const Conv *c) {
    int32_t zero_point = c->out_zero_point;
    return (Doubled){2 * (c->low - zero_point), 2 * (c->high - zero_point), 2 * zero_point + 1};
}

// A channel's multiplier, in halves, and one less than its shift to the right.
typedef struct {
    int32_t high, low, bits;
} Shrink;

// False for a scale of a half or more, which hardly any layer has.
INLINE bool find_shrink(Shrink *shrink, const Conv *c, int32_t channel) {
    int32_t at = table_index(c, channel), multiplier = c->multipliers[at];
    *shrink = (Shrink){multiplier >> 16, multiplier & 0xFFFF, ~c->shifts[at]};
    return shrink->bits >= 0;
}

// What `output_of` gives.
INLINE int32_t shrunk(int32_t sum, Shrink by, Doubled limits) {
    int32_t x = doubling_high_multiply_halves(sum, by.high, by.low);
    return (clamp((x + (x >> 31)) >> by.bits, limits.low, limits.high) + limits.offset) >> 1;
}
