// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include "job.h"

enum { FINGERPRINT = 0x389046d };

typedef enum {
    FETCH = 0,
    RAMP = 1,
    FILL = 2,
    COPY = 3,
    LOOK_UP = 4,
} Kind;

// Copies a part of the model's file. If that is not in memory, Python is asked to read it.
typedef struct {
    Step step;
    Operand y;  // writes
    int32_t at;
    int32_t size;
} FetchStep;
_Static_assert(sizeof(FetchStep) == 32, "Python packs this many bytes");

// Makes the table in which each byte stands for itself.
typedef struct {
    Step step;
    Operand y;  // writes
} RampStep;
_Static_assert(sizeof(RampStep) == 24, "Python packs this many bytes");

// Sets every element to the low bytes of `value`.
typedef struct {
    Step step;
    RowOperand y;  // writes
    uint32_t value;
    int16_t itemsize;
    int16_t rank;
    Axis axes[];
} FillStep;
_Static_assert(sizeof(FillStep) == 40, "Python packs this many bytes");

// Its strides make it a slice, a transpose or a broadcast.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    int16_t itemsize;
    int16_t rank;
    Axis axes[];
} CopyStep;
_Static_assert(sizeof(CopyStep) == 48, "Python packs this many bytes");

// Replaces each byte by its entry in a table.
typedef struct {
    Step step;
    RowOperand y;  // writes
    RowOperand a;  // reads
    Operand table;  // reads
    int32_t rank;
    Axis axes[];
} LookUpStep;
_Static_assert(sizeof(LookUpStep) == 52, "Python packs this many bytes");

void run_fetch(const Job *job, const FetchStep *p);
void run_ramp(const Job *job, const RampStep *p);
void run_fill(const Job *job, const FillStep *p);
void run_copy(const Job *job, const CopyStep *p);
void run_look_up(const Job *job, const LookUpStep *p);

Status run_step(const Job *job, const Step *step);
