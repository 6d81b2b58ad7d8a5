// The kernels that take nearly all of an inference: convolutions and sums of int8 tensors.
//
// They trust their arguments. Weights, biases and scales are read where the file has them, at any
// alignment and never past their end. Activations may have any alignment too.
#pragma once

#include "job.h"

// CONV_2D, DEPTHWISE_CONV_2D or FULLY_CONNECTED. The last is a 1x1 convolution of an image with
// one row, whose width is the batch. Whatever a window covers outside the input counts as zero.
typedef struct {
    Rows in, out;
    int32_t in_height, in_width, in_channels;
    int32_t out_width, out_channels;
    int32_t kernel_height, kernel_width;
    int32_t stride_y, stride_x;
    int32_t dilation_y, dilation_x;
    int32_t pad_top, pad_left;
    int32_t groups;  // at least 1; depthwise_rows ignores it
    int32_t in_zero_point, out_zero_point;
    int32_t weight_zero_point;  // 0, unless a FULLY_CONNECTED has another
    int32_t low, high;          // the fused activation, within -128..127
    int32_t per_channel;        // 1: a multiplier and a shift per output channel; 0: one for all
    int32_t slice;              // 0, or how many values of a window conv_rows holds at once
    int32_t rows_in_all;        // 0, unless nothing else runs until they are all made, in order
    const int8_t *weights;
    const void *bias;  // int32 per output channel, or NULL
    const int32_t *multipliers;  // from 2^30 up, or 0 with a shift of 0
    const int8_t *shifts;
    void *scratch;  // pointer-aligned, of the size given below; nothing in it outlives a call
} Conv;

// Fills `count` multipliers and shifts with in_scale * weight_scales[i] / out_scale, as TFLite
// Micro's doubles give them. Scales are the bits of finite float32s, and out_scale is not zero.
// The multipliers may overwrite the scales.
void prepare_multipliers(int32_t *multipliers, int8_t *shifts, int32_t count, uint32_t in_scale,
                         const void *weight_scales, uint32_t out_scale);

// Output rows first <= y < end, which may overlap no input row that the call reads. Pixels are
// made four at a time, across the ends of rows. With `rows_in_all`, those that fill no tile are
// left to the next call.
//
// Scratch: 9 * depth bytes, where depth is kernel_height * kernel_width * in_channels / groups
// rounded up to a multiple of 8. A layer whose whole output is one pixel needs only `depth`, and
// none if its window is one pixel of the input.
//
// With a `slice`, a multiple of 8 below the depth, it is 9 * slice bytes and 16 for each output
// channel. The weights' zero point must then be 0.
void conv_rows(const Conv *conv, int32_t first, int32_t end);

// The same, where each input channel has out_channels / in_channels outputs of its own.
//
// Scratch: 24 * kernel_height * kernel_width bytes, but none for a kernel of up to STACKED_TAPS.
enum { STACKED_TAPS = 81 };
void depthwise_rows(const Conv *conv, int32_t first, int32_t end);

// ADD, with the reference's parameters: each input, less its zero point, is shifted left by 20 and
// rescaled; their sum is rescaled again. No shift is positive. SUB sets `subtract`.
typedef struct {
    int32_t a_zero_point, a_multiplier, a_shift;
    int32_t b_zero_point, b_multiplier, b_shift;
    int32_t out_zero_point, out_multiplier, out_shift;
    int32_t low, high;
    int32_t subtract;
} Add;

int8_t add_one(const Add *add, int32_t a, int32_t b);

// Rows first <= y < end of a + b; `out` may be either of them. If b has fewer channels than a, the
// rest count as zero, as after a PAD. A residual is this, in place, on a convolution's fresh rows.
void add_rows(const Add *add, const Rows *a, const Rows *b, const Rows *out, int32_t width,
              int32_t channels, int32_t b_channels, int32_t first, int32_t end);
