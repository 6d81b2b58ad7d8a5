// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0x1fb2e1e1 };

typedef enum {
    CALCULATE = 0,
    COMPARE = 1,
    COPY_WHERE = 2,
    CAST = 3,
    COUNT = 4,
    GATHER = 5,
    REDUCE = 6,
    TOP_K = 7,
    SQUARED_DIFFERENCE = 8,
    DIVIDE = 9,
    INVERSE_ROOTS = 10,
    NORMALIZE = 11,
    LOG_SOFTMAX = 12,
    MATRIX_PRODUCT = 13,
} Kind;

// Arithmetic on integers, which wraps, and logic on bools. A division by zero gives zero.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t operation;
    int16_t dtype;
    int32_t rank;
    Axis axes[];
} CalculateStep;
_Static_assert(sizeof(CalculateStep) == 64, "Python packs this many bytes");

// Gives bools. Quantised inputs have factors, which apply after a shift left by 8.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t operation;
    int16_t dtype;
    int16_t a_zero_point;
    int16_t b_zero_point;
    Factor a_factor;
    Factor b_factor;
    int32_t rank;
    Axis axes[];
} CompareStep;
_Static_assert(sizeof(CompareStep) == 84, "Python packs this many bytes");

// Copies those elements of `a` for which the bool in `b` is true.
typedef struct {
    Step step;
    RowOperand y;  // reads and writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t itemsize;
    int16_t rank;
    Axis axes[];
} CopyWhereStep;
_Static_assert(sizeof(CopyWhereStep) == 60, "Python packs this many bytes");

// CAST. A float is cut toward zero, and kept within an int32; NaN becomes zero.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    int16_t out_dtype;
    int16_t dtype;
    int16_t gives_bools;
    int16_t rank;
    Axis axes[];
} CastStep;
_Static_assert(sizeof(CastStep) == 52, "Python packs this many bytes");

// RANGE of integers.
typedef struct {
    Step step;
    Operand y;  // writes
    int32_t dtype;
    int32_t count;
    int32_t start;
    int32_t delta;
} CountStep;
_Static_assert(sizeof(CountStep) == 40, "Python packs this many bytes");

// Each row takes `count` runs of `run_bytes` from its row of `x`.
//
// A run is named by an index for each of `axes`, which is clamped to that axis. After every
// `sharing` rows, the next list of indices begins.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    Operand indices;  // reads
    int32_t dtype;
    int32_t count;
    int32_t run_bytes;
    int32_t sharing;
    int32_t rank;
    Axis axes[];
} GatherStep;
_Static_assert(sizeof(GatherStep) == 68, "Python packs this many bytes");

// Makes one element, or its index, of the middle axis of (rows, count, inner).
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t count;
    int32_t inner;
    int32_t operation;
    int16_t out_dtype;
    int16_t dtype;
} ReduceStep;
_Static_assert(sizeof(ReduceStep) == 60, "Python packs this many bytes");

// The indices of the `count` largest in each row, largest first, and of equals the first.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t depth;
    int32_t count;
    int32_t dtype;
} TopKStep;
_Static_assert(sizeof(TopKStep) == 56, "Python packs this many bytes");

// SQUARED_DIFFERENCE of int8. The inputs' factors apply after a shift left by 7.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t a_zero_point;
    int16_t b_zero_point;
    Factor a_factor;
    Factor b_factor;
    int32_t out_zero_point;
    Factor factor;
    int32_t rank;
    Axis axes[];
} SquaredDifferenceStep;
_Static_assert(sizeof(SquaredDifferenceStep) == 92, "Python packs this many bytes");

// DIV of int8. A division by zero saturates.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    RowOperand b;  // reads
    int16_t a_zero_point;
    int16_t b_zero_point;
    int32_t out_zero_point;
    Factor factor;
    Limits limits;
    int32_t rank;
    Axis axes[];
} DivideStep;
_Static_assert(sizeof(DivideStep) == 80, "Python packs this many bytes");

// Makes the table for RSQRT of int8 from another. What is not above zero gives the most.
typedef struct {
    Step step;
    Operand y;  // writes
    Operand x;  // reads
    int16_t in_zero_point;
    int16_t out_zero_point;
    Factor factor;
} InverseRootsStep;
_Static_assert(sizeof(InverseRootsStep) == 40, "Python packs this many bytes");

// L2_NORMALIZATION of int8.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t depth;
    int32_t in_zero_point;
} NormalizeStep;
_Static_assert(sizeof(NormalizeStep) == 52, "Python packs this many bytes");

// LOG_SOFTMAX of int8, with the parameters of a SOFTMAX.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand x;  // reads
    int32_t depth;
    int32_t radius;
    Factor factor;
} LogSoftmaxStep;
_Static_assert(sizeof(LogSoftmaxStep) == 60, "Python packs this many bytes");

// BATCH_MATMUL of int8.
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
    int16_t a_zero_point;
    int16_t b_zero_point;
    int32_t out_zero_point;
    Factor factor;
    int32_t rank;
    Axis axes[];
} MatrixProductStep;
_Static_assert(sizeof(MatrixProductStep) == 80, "Python packs this many bytes");

void run_calculate(const Job *job, const CalculateStep *p);
void run_compare(const Job *job, const CompareStep *p);
void run_copy_where(const Job *job, const CopyWhereStep *p);
void run_cast(const Job *job, const CastStep *p);
void run_count(const Job *job, const CountStep *p);
void run_gather(const Job *job, const GatherStep *p);
void run_reduce(const Job *job, const ReduceStep *p);
void run_top_k(const Job *job, const TopKStep *p);
void run_squared_difference(const Job *job, const SquaredDifferenceStep *p);
void run_divide(const Job *job, const DivideStep *p);
void run_inverse_roots(const Job *job, const InverseRootsStep *p);
void run_normalize(const Job *job, const NormalizeStep *p);
void run_log_softmax(const Job *job, const LogSoftmaxStep *p);
void run_matrix_product(const Job *job, const MatrixProductStep *p);

Status run_step(const Job *job, const Step *step);
