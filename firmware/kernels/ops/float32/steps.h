// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0xae031d5 };

typedef enum {
    WIDEN = 0,
    CONV = 1,
    DEPTHWISE = 2,
    TRANSPOSE_CONV = 3,
    MAX_POOL = 4,
    AVERAGE_POOL = 5,
    MEAN = 6,
    SOFTMAX = 7,
    RESIZE_NEAREST = 8,
    RESIZE_BILINEAR = 9,
    RELU = 10,
    RELU6 = 11,
    LEAKY_RELU = 12,
    HARD_SWISH = 13,
    LOGISTIC = 14,
    TANH = 15,
    ADD = 16,
    SUB = 17,
    MUL = 18,
    PRELU = 19,
    MAXIMUM = 20,
    MINIMUM = 21,
} Kind;

// How weights are stored: as float32, float16 or int8, by the bytes of one.
//
// The int8 at index i stands for (itself - zero_point) * scales[i / run % scale_count].
typedef struct {
    int16_t itemsize;
    int16_t zero_point;
    int32_t scale_count;
    int32_t run;
} Encoding;
_Static_assert(sizeof(Encoding) == 12, "Python packs this many bytes");

// DEQUANTIZE of a constant, for a reader that cannot widen it.
typedef struct {
    Step step;
    Operand y;  // writes
    Operand weights;  // reads
    Operand scales;  // reads
    Encoding encoding;
    int32_t count;
} WidenStep;
_Static_assert(sizeof(WidenStep) == 48, "Python packs this many bytes");

// A layer with weights. `out_step` is more than `out_channels` if it makes only some.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Operand weights;  // reads
    Operand scales;  // reads
    Operand bias;  // reads
    Encoding encoding;
    int32_t bias_itemsize;
    Window window;
    int32_t out_channels;
    int32_t out_step;
    int32_t groups;
    Limits limits;
} LayerStep;
_Static_assert(sizeof(LayerStep) == 120, "Python packs this many bytes");

// CONV_2D and FULLY_CONNECTED.
typedef LayerStep ConvStep;

// DEPTHWISE_CONV_2D, which has a group for each input channel.
typedef LayerStep DepthwiseStep;

// TRANSPOSE_CONV. Its window is that of the convolution from its output to its input.
typedef LayerStep TransposeConvStep;

// A pool.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Window window;
    Limits limits;
} PoolStep;
_Static_assert(sizeof(PoolStep) == 80, "Python packs this many bytes");

// MAX_POOL_2D.
typedef PoolStep MaxPoolStep;

// AVERAGE_POOL_2D.
typedef PoolStep AveragePoolStep;

// Makes one number of the middle axis of (rows, count, inner).
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t count;
    int32_t inner;
} ReductionStep;
_Static_assert(sizeof(ReductionStep) == 52, "Python packs this many bytes");

// MEAN.
typedef ReductionStep MeanStep;

// SOFTMAX of each row.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t depth;
    float beta;
} SoftmaxStep;
_Static_assert(sizeof(SoftmaxStep) == 52, "Python packs this many bytes");

// Output i lies at input (i + centres / 2) * step.
typedef struct {
    int32_t in_length;
    float step;
    int16_t centres;
    int16_t corners;
} Side;
_Static_assert(sizeof(Side) == 12, "Python packs this many bytes");

// A row of the output may come from any rows of the input.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Side down;
    Side across;
    int32_t out_width;
    int32_t channels;
} ResizeStep;
_Static_assert(sizeof(ResizeStep) == 76, "Python packs this many bytes");

// RESIZE_NEAREST_NEIGHBOR.
typedef ResizeStep ResizeNearestStep;

// RESIZE_BILINEAR.
typedef ResizeStep ResizeBilinearStep;

// A function of each element, and perhaps of `alpha`. `UNARY` in C writes its kernel.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    float alpha;
    int32_t rank;
    Axis axes[];
} UnaryStep;
_Static_assert(sizeof(UnaryStep) == 52, "Python packs this many bytes");

// RELU.
typedef UnaryStep ReluStep;

// RELU6.
typedef UnaryStep Relu6Step;

// LEAKY_RELU.
typedef UnaryStep LeakyReluStep;

// HARD_SWISH.
typedef UnaryStep HardSwishStep;

// LOGISTIC.
typedef UnaryStep LogisticStep;

// TANH.
typedef UnaryStep TanhStep;

// A function of two elements, with broadcasting. `BINARY` in C writes its kernel.
//
// An operator with no fused activation has the limits (0, 0), which leave even infinities alone.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t a_itemsize;
    int16_t b_itemsize;
    Limits limits;
    int32_t rank;
    Axis axes[];
} BinaryStep;
_Static_assert(sizeof(BinaryStep) == 68, "Python packs this many bytes");

// ADD.
typedef BinaryStep AddStep;

// SUB.
typedef BinaryStep SubStep;

// MUL.
typedef BinaryStep MulStep;

// PRELU.
typedef BinaryStep PreluStep;

// MAXIMUM.
typedef BinaryStep MaximumStep;

// MINIMUM.
typedef BinaryStep MinimumStep;

void run_widen(const Job *job, const WidenStep *p);
void run_conv(const Job *job, const ConvStep *p);
void run_depthwise(const Job *job, const DepthwiseStep *p);
void run_transpose_conv(const Job *job, const TransposeConvStep *p);
void run_max_pool(const Job *job, const MaxPoolStep *p);
void run_average_pool(const Job *job, const AveragePoolStep *p);
void run_mean(const Job *job, const MeanStep *p);
void run_softmax(const Job *job, const SoftmaxStep *p);
void run_resize_nearest(const Job *job, const ResizeNearestStep *p);
void run_resize_bilinear(const Job *job, const ResizeBilinearStep *p);
void run_relu(const Job *job, const ReluStep *p);
void run_relu6(const Job *job, const Relu6Step *p);
void run_leaky_relu(const Job *job, const LeakyReluStep *p);
void run_hard_swish(const Job *job, const HardSwishStep *p);
void run_logistic(const Job *job, const LogisticStep *p);
void run_tanh(const Job *job, const TanhStep *p);
void run_add(const Job *job, const AddStep *p);
void run_sub(const Job *job, const SubStep *p);
void run_mul(const Job *job, const MulStep *p);
void run_prelu(const Job *job, const PreluStep *p);
void run_maximum(const Job *job, const MaximumStep *p);
void run_minimum(const Job *job, const MinimumStep *p);

Status run_step(const Job *job, const Step *step);
