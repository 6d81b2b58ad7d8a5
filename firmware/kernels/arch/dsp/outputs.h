// Sums to output bytes with Arm's DSP extension, by two multiplications that round.
//
// The first is SMMLAR. Twice a multiplier reads as 2^32 less than it is, which adding the sum makes
// good. The second is SMMLSR by -2^(32 - n): it shifts right by n, and adds the zero point.
//
// That rounds a half up, but the reference rounds it away from zero. So the factor is made one
// further from zero, which tips just the halves while n is at most 12. For another n, one is taken
// off a negative product instead. After a RELU neither is needed.
#pragma once

#include "channel.h"

// If `first - shift` is within 0..more, the second factor is `factor` shifted right by that.
typedef struct {
    int32_t first, more, factor;
} Rounding;

enum { LONGEST_TIPPED_SHIFT = 12 };

INLINE Rounding rounding_of(const Conv *c) {
    if (drops_negatives(c)) return (Rounding){-2, 31 - 2, INT32_MIN / 2};
    return (Rounding){-2, LONGEST_TIPPED_SHIFT - 2, INT32_MIN / 2 - 1};
}
