// A pixel on its own, on a CPU without vector instructions.
#pragma once

#include "../tile.h"

enum { SPAN = 4 };

INLINE void add_span(uint32_t sums[3], const int8_t *values, int32_t zero_point, const int8_t *a,
                     const int8_t *b, const int8_t *c) {
#pragma GCC unroll 4
    for (int32_t i = 0; i < SPAN; i++) {
        int32_t value = values[i] - zero_point;
        sums[0] += value * a[i];
        SETTLE(sums[0]);
        sums[1] += value * b[i];
        SETTLE(sums[1]);
        sums[2] += value * c[i];
        SETTLE(sums[2]);
    }
}
