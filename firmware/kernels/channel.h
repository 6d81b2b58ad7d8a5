// What turns a channel's sum of products into its output, for both kinds of convolution.
#pragma once

#include "layers.h"

#define NOINLINE static __attribute__((noinline))
// ADR counts from a word boundary, so the assembler must know where those are.
#define ASSEMBLY static __attribute__((naked, noinline, aligned(4)))

INLINE int32_t bias_of(const Conv *conv, int32_t channel) {
    return conv->bias ? load32((const uint8_t *)conv->bias + 4 * channel) : 0;
}

// Where a channel's multiplier and shift are in their tables.
INLINE int32_t scale_of(const Conv *conv, int32_t channel) { return channel & -conv->per_channel; }

// `sum` includes the bias.
INLINE int8_t output_of(const Conv *conv, int32_t channel, int32_t sum) {
    int32_t at = scale_of(conv, channel);
    int32_t scaled = rescale(sum, conv->multipliers[at], conv->shifts[at]);
    return (int8_t)clamp(wrapping_add(scaled, conv->out_zero_point), conv->low, conv->high);
}

#ifdef __ARM_FEATURE_DSP
#include "dsp/narrow.h"
#else
// Only the DSP kernels leave an activation's limits to a second pass.
#define narrow_rows(...) ((void)0)
#endif
