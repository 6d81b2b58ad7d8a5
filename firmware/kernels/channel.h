// What turns a channel's sum of products into its output, for both kinds of convolution.
#pragma once

#include "layers.h"

INLINE int32_t bias_of(const Conv *conv, int32_t channel) {
    return conv->bias ? load32((const uint8_t *)conv->bias + 4 * channel) : 0;
}

// `sum` includes the bias.
INLINE int8_t output_of(const Conv *conv, int32_t channel, int32_t sum) {
    int32_t at = conv->per_channel ? channel : 0;
    int32_t scaled = rescale(sum, conv->multipliers[at], conv->shifts[at]);
    return (int8_t)clamp(wrapping_add(scaled, conv->out_zero_point), conv->low, conv->high);
}
