// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0xa9d5237 };

typedef enum {
    UNARY = 0,
    TABULATE = 1,
    BINARY = 2,
    TOTAL = 3,
    RUNNING_SUM = 4,
    NORMALIZE = 5,
    LOG_SOFTMAX = 6,
    MATRIX_PRODUCT = 7,
    LOCAL_RESPONSE = 8,
    CONV3D = 9,
} Kind;

// A function of each element. Only GELU has a form that `approximates`.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    int16_t operation;
    int16_t approximates;
    int32_t rank;
    Axis axes[];
} UnaryStep;
_Static_assert(sizeof(UnaryStep) == 52, "Python packs this many bytes");

// Makes the table of such a function for int8 from another, while the model loads.
typedef struct {
    Step step;
    Operand y;  // writes
    Operand x;  // reads
    int16_t operation;
    int16_t approximates;
    int16_t in_zero_point;
    int16_t out_zero_point;
    float in_scale;
    float out_scale;
} TabulateStep;
_Static_assert(sizeof(TabulateStep) == 44, "Python packs this many bytes");

// A function of two elements. The limits are as in the blob `float32`.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int32_t operation;
    Limits limits;
    int32_t rank;
    Axis axes[];
} BinaryStep;
_Static_assert(sizeof(BinaryStep) == 68, "Python packs this many bytes");

// SUM or REDUCE_PROD of the middle axis of (rows, count, inner).
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t count;
    int32_t inner;
    int32_t operation;
} TotalStep;
_Static_assert(sizeof(TotalStep) == 56, "Python packs this many bytes");

// CUMSUM along the middle axis of (rows, count, inner).
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t count;
    int32_t inner;
    int16_t is_exclusive;
    int16_t is_reversed;
} RunningSumStep;
_Static_assert(sizeof(RunningSumStep) == 56, "Python packs this many bytes");

// Each element of the output depends on all those in its row of the input.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t depth;
} RowwiseStep;
_Static_assert(sizeof(RowwiseStep) == 48, "Python packs this many bytes");

// L2_NORMALIZATION.
typedef RowwiseStep NormalizeStep;

// LOG_SOFTMAX.
typedef RowwiseStep LogSoftmaxStep;

// BATCH_MATMUL.
typedef struct {
    Step step;
    RowOperand y;  // writes
    Operand a;  // reads
    Operand b;  // reads
    int32_t width;
    int32_t depth;
    int32_t a_step;
    int32_t b_step;
    int32_t b_column_step;
    int32_t rank;
    Axis axes[];
} MatrixProductStep;
_Static_assert(sizeof(MatrixProductStep) == 64, "Python packs this many bytes");

// LOCAL_RESPONSE_NORMALIZATION: x * (bias + alpha * the squares within `radius`)^-beta.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t depth;
    int32_t radius;
    float bias;
    float alpha;
    float beta;
} LocalResponseStep;
_Static_assert(sizeof(LocalResponseStep) == 64, "Python packs this many bytes");

// How a window moves along one axis.
typedef struct {
    int32_t in_length;
    int32_t out_length;
    int32_t size;
    int32_t stride;
    int32_t dilation;
    int32_t padding;
} Slide;
_Static_assert(sizeof(Slide) == 24, "Python packs this many bytes");

// CONV_3D. A row is one position of the output, with all its channels.
typedef struct {
    Step step;
    RowOperand y;  // writes
    Operand x;  // reads
    Operand weights;  // reads
    Operand bias;  // reads
    Slide deep;
    Slide down;
    Slide across;
    int32_t in_channels;
    int32_t out_channels;
    Limits limits;
} Conv3dStep;
_Static_assert(sizeof(Conv3dStep) == 128, "Python packs this many bytes");

void run_unary(const Job *job, const UnaryStep *p);
void run_tabulate(const Job *job, const TabulateStep *p);
void run_binary(const Job *job, const BinaryStep *p);
void run_total(const Job *job, const TotalStep *p);
void run_running_sum(const Job *job, const RunningSumStep *p);
void run_normalize(const Job *job, const NormalizeStep *p);
void run_log_softmax(const Job *job, const LogSoftmaxStep *p);
void run_matrix_product(const Job *job, const MatrixProductStep *p);
void run_local_response(const Job *job, const LocalResponseStep *p);
void run_conv3d(const Job *job, const Conv3dStep *p);

Status run_step(const Job *job, const Step *step);
