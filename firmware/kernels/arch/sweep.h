// A few neighbouring channels of a depthwise convolution, along a row or a column of outputs.
//
// The taps of the window are listed once, each with its place in the input and its weights. Rows
// outside the input are left out, and the list runs column by column, so that whatever a window
// has inside the input is one stretch of it. That covers any kernel, dilation, padding and ring.
//
// A CPU's header defines LANES before it includes this, and WEIGHT if that is not int16_t. Then:
//   Lanes                          what makes the outputs of LANES channels
//   prepare(lanes, conv, channel)  false if `sweep` cannot make those
//   load_weights(tap, weights)
//   arrange(lanes, taps, end)      if it defines ARRANGES: once all the weights are loaded
//   sweep(lanes, run, in_channel, channel)
#pragma once

#include "channel.h"

#ifndef WEIGHT
#define WEIGHT int16_t
#endif

typedef struct {
    const int8_t *in;
    WEIGHT weights[LANES];
} Tap;

// Pixels whose windows have the same taps inside the input.
typedef struct {
    const Tap *first, *end;
    ptrdiff_t offset;  // of the first pixel's inputs from the taps' places
    int8_t *out;
    int32_t pixels;
    int32_t advance, out_step;
    int32_t shared;  // all the lanes read one input channel
    int32_t column;  // the kernel's, of the first tap
    int32_t rows;    // that have a run like this one
} Run;
