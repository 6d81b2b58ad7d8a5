// What makes the outputs of a sweep without vector instructions.
#pragma once

#include "outputs.h"

typedef struct {
    Doubled limits;
    Shrink shrinks[LANES];
    int32_t in_zero_point;
    uint32_t bias[LANES];
} Lanes;

INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    lanes->limits = doubled_limits(c);
    lanes->in_zero_point = c->in_zero_point;
#pragma GCC unroll 4
    for (int32_t i = 0; i < LANES; i++) {
        lanes->bias[i] = bias_of(c, channel + i);
        if (!find_shrink(&lanes->shrinks[i], c, channel + i)) return false;
    }
    return true;
}

// Takes the input's zero point out of the biases, so that a run can multiply its bytes as they are.
INLINE void find_bias(uint32_t bias[LANES], const Lanes *lanes, const Run *run) {
    uint32_t totals[LANES] = {0};
    for (const Tap *tap = run->first; tap != run->end; tap++)
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++) totals[i] += tap->weights[i];
#pragma GCC unroll 4
    for (int32_t i = 0; i < LANES; i++) bias[i] = lanes->bias[i] - lanes->in_zero_point * totals[i];
}
