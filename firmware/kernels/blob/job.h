// What a kernel is given: where the memories lie, and which rows of its step to make.
//
// Python has proved every offset, count and shift in a step. No kernel checks them again.
#pragma once

#include "fixed_point.h"
#include "format.h"

typedef struct {
    Block *block;
    int8_t *memories[4];
    int32_t first, end;  // make the rows first <= y < end
} Job;

typedef Status (*Kernels)(const Job *job, const Step *step);

// Where an NHWC image lies. Pixel (y, x) begins at data + (y % count) * pitch + x * step.
typedef struct {
    int8_t *data;
    int32_t count;  // rows held: the height of a whole tensor, or fewer for a ring of rows
    int32_t pitch;
    int32_t step;  // a pixel's bytes, or more for some of the channels of a wider tensor
} Rows;

INLINE int8_t *row_at(const Rows *rows, int32_t y) {
    uint32_t slot = y < rows->count ? (uint32_t)y : (uint32_t)y % (uint32_t)rows->count;
    return rows->data + (ptrdiff_t)slot * rows->pitch;
}

// NULL for an operand that is absent.
void *data_of(const Job *job, Operand operand);
void *row_of(const Job *job, const RowOperand *operand, int32_t y);
void find_rows(Rows *rows, const Job *job, const RowOperand *operand, int32_t step);

// Goes over up to three operands by strides. After each `next_run`, a kernel does the innermost
// axis, which is `axes[0]`, from `y`, `a` and `b` on.
typedef struct {
    int8_t *y;
    const int8_t *a, *b;
    const Job *job;
    const RowOperand *operands;  // y, a and b follow each other in a step
    const Axis *axes;
    int32_t inputs, rank, row;
    int32_t position[MAX_AXES];
} Walk;

void start_walk(Walk *walk, const Job *job, const RowOperand *y, int32_t inputs, int32_t rank,
                const Axis *axes);
bool next_run(Walk *walk);

#if defined(__ARM_FP) || defined(__x86_64__) || defined(XTENSA_FPU)
enum { FLOAT_DEARNESS = 0 };
#else
enum { FLOAT_DEARNESS = 3 };
#endif

// The whole entry of a blob of kernels: it tells the executor where its dispatcher lies.
INLINE Status enlist(Block *block, uint32_t fingerprint, Kernels kernels, int dearness) {
    if (block->fingerprint != fingerprint) return OTHER_FORMAT;
    uint64_t address = (uintptr_t)kernels;
    block->kernels[block->slot] = (Address){(uint32_t)address, (uint32_t)(address >> 32)};
    block->dearness[block->slot] = dearness;
    return DONE;
}
