// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0x1b604e1 };

typedef enum {
    LOOP = 0,
    REPEAT = 1,
    MOVING_COPY = 2,
    GATE = 3,
    CELL = 4,
} Kind;

// The steps from here to its `Repeat` run `turns` times. Its `record` counts them.
typedef struct {
    Step step;
    Operand record;  // writes
    int32_t turns;
} LoopStep;
_Static_assert(sizeof(LoopStep) == 28, "Python packs this many bytes");

// Ends a turn, and sends the executor back for the next.
typedef struct {
    Step step;
    Operand record;  // reads and writes
} RepeatStep;
_Static_assert(sizeof(RepeatStep) == 24, "Python packs this many bytes");

// A copy whose operands move on by some bytes with each of its loop's `turns`.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    Operand record;  // reads
    int32_t turns;
    int32_t y_move;
    int32_t a_move;
    int16_t itemsize;
    int16_t rank;
    Axis axes[];
} MovingCopyStep;
_Static_assert(sizeof(MovingCopyStep) == 64, "Python packs this many bytes");

// One of an LSTM's gates before its curve, in 4096ths. Each row is one unit.
typedef struct {
    Step step;
    RowOperand y;  // writes
    Operand x;  // reads
    Operand x_weights;  // reads
    Operand hidden;  // reads
    Operand hidden_weights;  // reads
    Operand bias;  // reads
    Factor x_factor;
    Factor hidden_factor;
    int32_t x_count;
    int32_t hidden_count;
    int16_t x_zero_point;
    int16_t hidden_zero_point;
} GateStep;
_Static_assert(sizeof(GateStep) == 80, "Python packs this many bytes");

// An LSTM's next state, from its gates: input, forget, cell and output.
//
// The cell's scale is 2^(cell_shift - 12).
typedef struct {
    Step step;
    Operand hidden;  // writes
    Operand cell;  // reads and writes
    Operand gates;  // reads
    int32_t units;
    Factor kept_factor;
    Factor added_factor;
    Factor hidden_factor;
    Limits cell_limits;
    int16_t cell_shift;
    int16_t hidden_zero_point;
} CellStep;
_Static_assert(sizeof(CellStep) == 68, "Python packs this many bytes");

void run_loop(const Job *job, const LoopStep *p);
void run_repeat(const Job *job, const RepeatStep *p);
void run_moving_copy(const Job *job, const MovingCopyStep *p);
void run_gate(const Job *job, const GateStep *p);
void run_cell(const Job *job, const CellStep *p);

Status run_step(const Job *job, const Step *step);
