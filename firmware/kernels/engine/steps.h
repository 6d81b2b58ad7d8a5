// The list of steps that ml/engine/steps.py writes, and the operators that run them.
//
// Python has proved every offset, count and shift in a step. Nothing here checks them again.
#pragma once

#include "channel.h"

#define MAX_AXES 8
#define MAX_CHAIN 40
#define MAX_OPERANDS 5

typedef enum {
    CONV,
    DEPTHWISE,
    TRANSPOSE_CONV,
    MULTIPLIERS,
    ADD_ROWS,
    MAX_POOL,
    AVERAGE_POOL,
    MEAN,
    SOFTMAX,
    RESIZE_NEAREST,
    RESIZE_BILINEAR,
    QUANTIZE,
    DEQUANTIZE,
    // These make a table of 256 entries from another, while the model loads.
    RESCALE,
    LOGISTIC,
    TANH,
    HARD_SWISH,
    // These walk over their operands by strides.
    FILL,
    COPY,
    LOOKUP,
    ADD,
    MUL,
    MAXIMUM,
    MINIMUM,
    PRELU,
} Kind;

// A place is four times an offset, plus the number of the memory that it lies in.
typedef struct {
    int32_t place, count, pitch;
} Operand;

// The output is the first operand. The parameters of the kind follow the last one.
typedef struct {
    uint8_t kind;
    uint8_t chain;  // in the first step of a chain, how many steps it has
    uint8_t operand_count;
    uint8_t words;      // the step's whole length
    int16_t low, high;  // the limits of an output element
    uint16_t operator;  // the model's operator that the step stands for
    uint16_t period;    // in a chain, row y is made at tick y * period + delay
    int32_t delay, rows;
    int32_t scratch;  // a place
    Operand operands[];
} Step;

// A step with its places resolved, and the rows first <= y < end to make now.
typedef struct {
    const Step *step;
    const void *parameters;
    void *scratch;
    int32_t first, end;
    Rows out, in[MAX_OPERANDS - 1];
} Job;

// How a convolution or a pool moves over its input.
typedef struct {
    int32_t in_height, in_width, in_channels;
    int32_t out_width;
    int32_t height, width;
    int32_t stride_y, stride_x;
    int32_t dilation_y, dilation_x;
    int32_t pad_top, pad_left;
} Window;

// multiplier * 2^(shift - 31)
typedef struct {
    int32_t multiplier, shift;
} Factor;

INLINE int32_t times(int32_t x, Factor factor) {
    return rescale(x, factor.multiplier, factor.shift);
}

INLINE int8_t limited(const Step *step, int32_t x, int32_t zero_point) {
    return (int8_t)clamp(wrapping_add(x, zero_point), step->low, step->high);
}

// Bring `count` outputs within the step's limits.
INLINE void limit(const Step *step, int8_t *out, int32_t count) {
    int32_t low = step->low, high = step->high;
    if (high - low < 255)
        for (int32_t i = 0; i < count; i++) out[i] = (int8_t)clamp(out[i], low, high);
}

// `out` may be either input.
void larger_of(int8_t *out, const int8_t *a, const int8_t *b, int32_t count);

void run_convolution(const Job *job);
void run_multipliers(const Job *job);
void run_add_rows(const Job *job);
void run_pool(const Job *job);
void run_mean(const Job *job);
void run_softmax(const Job *job);
void run_resize(const Job *job);
void run_quantize(const Job *job);
void run_dequantize(const Job *job);
void run_curve(const Job *job);
void run_walk(const Job *job);
