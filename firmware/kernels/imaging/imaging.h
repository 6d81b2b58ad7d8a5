// The work before an inference and just after it. imaging.py and convert.py in ml/native pack
// these blocks, and have proved every address, size and stride in them. No buffer need be aligned.
#pragma once

#include "block.h"

typedef enum { GRAYSCALE, RGB565, RGB565_BE, RGB888, BGR888, YUV422 } PixelFormat;

// Along one axis, output pixel n lies at start + n * step in the source, clamped to low..high.
typedef struct {
    int32_t start, step;  // 16.16
    int32_t low, high;
} Sampling;

typedef struct {
    Pointer source;
    int32_t format, stride;
    Sampling x, y;
    int32_t blend;  // or else take the nearest pixel
    Pointer target;
    int32_t itemsize, height, width, channels, row_step, pixel_step, channel_step;
    Pointer tables;        // from a channel's 256 values to the tensor's elements
    int32_t table_stride;  // 0 if the channels share one
    int32_t column, row;   // where to go on
} Resample;

typedef struct {
    Pointer source;
    int32_t done;  // the count of elements; 0 starts afresh
    Pointer target;
    int32_t from, to;  // the letters of their types
    int32_t scale_mantissa, scale_exponent, zero_point;
    int32_t shape[4], strides[4];  // of the source. The target is contiguous
    int32_t at[4];                 // the indices of the next element
} Convert;

// Each does a short stretch of its job, and tells whether more is left.
int32_t resample(Resample *job);
int32_t convert(Convert *job);
