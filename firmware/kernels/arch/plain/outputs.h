// Sums to output bytes without vector instructions, with what many outputs share worked out once.
#pragma once

#include "channel.h"

// Limits for twice an output less its zero point, which is what the last rounding starts from.
typedef struct {
    int32_t low, high, offset;
    int32_t least_sum;  // any below it gives the lowest output
} Doubled;

INLINE Doubled doubled_limits(const Conv *c) {
    int32_t zero_point = c->out_zero_point;
    return (Doubled){2 * (c->low - zero_point), 2 * (c->high - zero_point), 2 * zero_point + 1,
                     drops_negatives(c) ? 1 : INT32_MIN};
}

// A channel's multiplier, in the form that suits the CPU, and one less than its shift to the right.
typedef struct {
#ifdef NO_LONG_MULTIPLY
    int32_t high, low;
#else
    uint32_t twice;
#endif
    int32_t bits;
} Shrink;

// False for a scale of a half or more, which hardly any layer has.
INLINE bool find_shrink(Shrink *shrink, const Conv *c, int32_t channel) {
    int32_t at = table_index(c, channel), multiplier = c->multipliers[at];
#ifdef NO_LONG_MULTIPLY
    *shrink = (Shrink){multiplier >> 16, multiplier & 0xFFFF, ~c->shifts[at]};
#else
    *shrink = (Shrink){2u * multiplier, ~c->shifts[at]};
#endif
    return shrink->bits >= 0;
}

INLINE int32_t times_multiplier(int32_t sum, const Shrink *by) {
#ifdef NO_LONG_MULTIPLY
    if (sum == (int16_t)sum) return (((sum * by->high + (sum * by->low >> 16)) >> 14) + 1) >> 1;
    return doubling_high_multiply_halves(sum, by->high, by->low);
#else
    int64_t product = sum * (int64_t)by->twice;
    return (int32_t)(product >> 32) + (int32_t)((uint32_t)product >> 31);
#endif
}

// What `output_of` gives.
INLINE int32_t shrunk(int32_t sum, const Shrink *by, const Doubled *limits) {
    int32_t twice = limits->low;
    if (sum >= limits->least_sum) {
        int32_t x = times_multiplier(sum, by);
        twice = clamp((x + (x >> 31)) >> by->bits, limits->low, limits->high);
    }
    return (twice + limits->offset) >> 1;
}
