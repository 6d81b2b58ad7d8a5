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
INLINE int32_t table_index(const Conv *c, int32_t channel) { return channel & -c->per_channel; }

// A copy of what one channel needs. Unlike a Conv, it can stay in registers while bytes are stored.
typedef struct {
    int32_t multiplier, shift, zero_point, low, high;
} Scale;

INLINE Scale scale_of(const Conv *c, int32_t channel) {
    int32_t at = table_index(c, channel);
    return (Scale){c->multipliers[at], c->shifts[at], c->out_zero_point, c->low, c->high};
}

// `sum` includes the bias.
INLINE int8_t output_of(Scale s, int32_t sum) {
    int32_t scaled = wrapping_add(rescale(sum, s.multiplier, s.shift), s.zero_point);
    return (int8_t)clamp(scaled, s.low, s.high);
}

#ifdef __ARM_FEATURE_DSP
#include "arch/dsp/narrow.h"
#else
// Only the DSP kernels leave an activation's limits to a second pass.
#define narrow_rows(...) ((void)0)
#endif
