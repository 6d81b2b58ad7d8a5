// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0x3aa568d };
enum { USUAL_FINGERPRINT = 0x1f95d417 };
enum { RARE_FINGERPRINT = 0x18597611 };

typedef enum {
    CONV = 0,
    MULTIPLIERS = 1,
    DEPTHWISE = 0,
    ADD_ROWS = 1,
    MAX_POOL = 2,
    AVERAGE_POOL = 3,
    MEAN = 4,
    SOFTMAX = 5,
    QUANTIZE = 6,
    DEQUANTIZE = 7,
    TRANSPOSE_CONV = 0,
    RESIZE_NEAREST = 1,
    RESIZE_BILINEAR = 2,
    RESCALE = 3,
    LOGISTIC = 4,
    TANH = 5,
    HARD_SWISH = 6,
    ADD = 7,
    MUL = 8,
    PRELU = 9,
    MAXIMUM = 10,
    MINIMUM = 11,
} Kind;

// A layer with weights. `out_step` is more than `out_channels` if it makes only some of them.
//
// A convolution with a `slice` holds only that many values of a window at once.
//
// The table of `factors` has `factor_count` multipliers, one or one per channel, then the shifts.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Operand weights;  // reads
    Operand factors;  // reads
    Operand bias;  // reads
    Operand scratch;  // may overwrite
    Window window;
    int32_t out_channels;
    int32_t out_step;
    int32_t groups;
    int32_t factor_count;
    int16_t in_zero_point;
    int16_t out_zero_point;
    int16_t weight_zero_point;
    int16_t slice;
    Limits limits;
} LayerStep;
_Static_assert(sizeof(LayerStep) == 120, "Python packs this many bytes");

// CONV_2D and FULLY_CONNECTED. `layers.h` explains the scratch space.
typedef LayerStep ConvStep;

// Turns a table of the weights' scales into a layer's factors, where it lies.
typedef struct {
    Step step;
    Operand table;  // writes
    int32_t count;
    uint32_t in_scale;
    uint32_t out_scale;
} MultipliersStep;
_Static_assert(sizeof(MultipliersStep) == 36, "Python packs this many bytes");

// DEPTHWISE_CONV_2D, which has a group for each input channel.
typedef LayerStep DepthwiseStep;

// Each input, less its zero point, is shifted left by 20 and rescaled. So is their sum.
typedef struct {
    int32_t a_zero_point;
    Factor a_factor;
    int32_t b_zero_point;
    Factor b_factor;
    int32_t out_zero_point;
    Factor out_factor;
    int32_t subtracts;
} Sum;
_Static_assert(sizeof(Sum) == 40, "Python packs this many bytes");

// ADD or SUB of two tensors of one shape. Channels that `b` lacks count as zero.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int32_t width;
    int32_t channels;
    int32_t b_channels;
    Sum sum;
    Limits limits;
} AddRowsStep;
_Static_assert(sizeof(AddRowsStep) == 112, "Python packs this many bytes");

// A pool. Only an average needs scratch space.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Operand scratch;  // may overwrite
    Window window;
    Limits limits;
} PoolStep;
_Static_assert(sizeof(PoolStep) == 84, "Python packs this many bytes");

// MAX_POOL_2D.
typedef PoolStep MaxPoolStep;

// AVERAGE_POOL_2D.
typedef PoolStep AveragePoolStep;

// MEAN over the middle axis of (rows, count, inner). The factor includes the division.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Operand scratch;  // may overwrite
    int32_t count;
    int32_t inner;
    int16_t in_zero_point;
    int16_t out_zero_point;
    Factor factor;
} MeanStep;
_Static_assert(sizeof(MeanStep) == 68, "Python packs this many bytes");

// SOFTMAX of each row. An input further than `radius` below the largest counts for nothing.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Operand scratch;  // may overwrite
    int32_t depth;
    int32_t radius;
    Factor factor;
} SoftmaxStep;
_Static_assert(sizeof(SoftmaxStep) == 64, "Python packs this many bytes");

// QUANTIZE from float32. `scale` is the bits of a float between 2^-100 and 2^100.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t count;
    uint32_t scale;
    int32_t zero_point;
    Limits limits;
} QuantizeStep;
_Static_assert(sizeof(QuantizeStep) == 60, "Python packs this many bytes");

// DEQUANTIZE to float32. The limits are its input's, and so tell whether that is signed.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t count;
    uint32_t scale;
    int32_t zero_point;
    Limits limits;
} DequantizeStep;
_Static_assert(sizeof(DequantizeStep) == 60, "Python packs this many bytes");

// TRANSPOSE_CONV. Its window is that of the convolution from its output to its input.
typedef LayerStep TransposeConvStep;

// Output i lies at input (i + centres / 2) * step / 2^bits.
typedef struct {
    int32_t in_length;
    int32_t step;
    int32_t bits;
    int16_t centres;
    int16_t corners;
} Side;
_Static_assert(sizeof(Side) == 16, "Python packs this many bytes");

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
_Static_assert(sizeof(ResizeStep) == 84, "Python packs this many bytes");

// RESIZE_NEAREST_NEIGHBOR.
typedef ResizeStep ResizeNearestStep;

// RESIZE_BILINEAR.
typedef ResizeStep ResizeBilinearStep;

// QUANTIZE between integers, and the RELUs: one factor on each side of zero.
typedef struct {
    Step step;
    Operand y;  // writes
    Operand x;  // reads
    int16_t in_zero_point;
    int16_t out_zero_point;
    int32_t is_unsigned;
    Factor positive;
    Factor negative;
    Limits limits;
} RescaleStep;
_Static_assert(sizeof(RescaleStep) == 56, "Python packs this many bytes");

// The factor leads to a number with 4 bits before the point. From `radius` on, it is flat.
typedef struct {
    Step step;
    Operand y;  // writes
    Operand x;  // reads
    int16_t in_zero_point;
    int16_t out_zero_point;
    Factor factor;
    int32_t radius;
} SigmoidStep;
_Static_assert(sizeof(SigmoidStep) == 44, "Python packs this many bytes");

// LOGISTIC.
typedef SigmoidStep LogisticStep;

// TANH.
typedef SigmoidStep TanhStep;

// HARD_SWISH. The multipliers have 16 bits, and `to_gate` takes -3..3 to -1..1.
typedef struct {
    Step step;
    Operand y;  // writes
    Operand x;  // reads
    int16_t in_zero_point;
    int16_t out_zero_point;
    Factor to_output;
    Factor to_gate;
} HardSwishStep;
_Static_assert(sizeof(HardSwishStep) == 48, "Python packs this many bytes");

// ADD or SUB.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    Sum sum;
    Limits limits;
    int32_t rank;
    Axis axes[];
} AddStep;
_Static_assert(sizeof(AddStep) == 104, "Python packs this many bytes");

// A factor for numbers of up to 17 bits, with the output's zero point folded into `nudge`.
typedef struct {
    int32_t left;
    int32_t multiplier;
    int32_t nudge;
    int32_t right;
} Gain;
_Static_assert(sizeof(Gain) == 16, "Python packs this many bytes");

// MUL.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t a_zero_point;
    int16_t b_zero_point;
    Gain product;
    Limits limits;
    int32_t rank;
    Axis axes[];
} MulStep;
_Static_assert(sizeof(MulStep) == 84, "Python packs this many bytes");

// PRELU. `positive` is for an `a` that is not multiplied by `b`.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t a_zero_point;
    int16_t b_zero_point;
    Gain product;
    Gain positive;
    int32_t rank;
    Axis axes[];
} PreluStep;
_Static_assert(sizeof(PreluStep) == 96, "Python packs this many bytes");

// Compares the bytes, whatever their scales.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int32_t rank;
    Axis axes[];
} ExtremeStep;
_Static_assert(sizeof(ExtremeStep) == 60, "Python packs this many bytes");

// MAXIMUM.
typedef ExtremeStep MaximumStep;

// MINIMUM.
typedef ExtremeStep MinimumStep;

void run_conv(const Job *job, const ConvStep *p);
void run_multipliers(const Job *job, const MultipliersStep *p);
void run_depthwise(const Job *job, const DepthwiseStep *p);
void run_add_rows(const Job *job, const AddRowsStep *p);
void run_max_pool(const Job *job, const MaxPoolStep *p);
void run_average_pool(const Job *job, const AveragePoolStep *p);
void run_mean(const Job *job, const MeanStep *p);
void run_softmax(const Job *job, const SoftmaxStep *p);
void run_quantize(const Job *job, const QuantizeStep *p);
void run_dequantize(const Job *job, const DequantizeStep *p);
void run_transpose_conv(const Job *job, const TransposeConvStep *p);
void run_resize_nearest(const Job *job, const ResizeNearestStep *p);
void run_resize_bilinear(const Job *job, const ResizeBilinearStep *p);
void run_rescale(const Job *job, const RescaleStep *p);
void run_logistic(const Job *job, const LogisticStep *p);
void run_tanh(const Job *job, const TanhStep *p);
void run_hard_swish(const Job *job, const HardSwishStep *p);
void run_add(const Job *job, const AddStep *p);
void run_mul(const Job *job, const MulStep *p);
void run_prelu(const Job *job, const PreluStep *p);
void run_maximum(const Job *job, const MaximumStep *p);
void run_minimum(const Job *job, const MinimumStep *p);

Status run_step(const Job *job, const Step *step);
