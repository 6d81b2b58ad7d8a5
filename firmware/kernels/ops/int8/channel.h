// What turns a channel's sum of products into its output, for both kinds of convolution.
#pragma once

#include "layers.h"

#define NOINLINE static __attribute__((noinline))
// ADR counts from a word boundary, so the assembler must know where those are.
#define ASSEMBLY static __attribute__((naked, noinline, aligned(4)))
// Code that seldom runs is made small, since a board keeps it in its heap.
#ifdef __clang__
#define SMALL __attribute__((minsize))
#else
#define SMALL __attribute__((cold))
#endif
#define RARE SMALL NOINLINE __attribute__((unused))

INLINE int32_t bias_of(const Conv *conv, int32_t channel) {
    return conv->bias ? load32((const uint8_t *)conv->bias + 4 * channel) : 0;
}

// Where a channel's multiplier and shift are in their tables.
INLINE int32_t table_index(const Conv *c, int32_t channel) { return channel & -c->per_channel; }

// Whether, as after a RELU, every sum below zero gives the lowest output.
INLINE bool drops_negatives(const Conv *c) { return c->low >= c->out_zero_point; }

// `sum` includes the bias.
int8_t output_of(const Conv *c, int32_t channel, int32_t sum);

// The DSP kernels saturate to -128..127 in one instruction, and that is all that most activations
// ask for. They leave narrower limits to a second pass.
#if defined(__ARM_FEATURE_DSP) && !defined(__ARM_FEATURE_MVE)
#define NARROWS_AFTERWARDS
void narrow_rows(const Rows *rows, int32_t width, int32_t channels, int32_t first, int32_t end,
                 int32_t low, int32_t high);
#else
#define narrow_rows(...) ((void)0)
#endif
