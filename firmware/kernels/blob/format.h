// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#pragma once

#include <stdint.h>

// Where a buffer lies. SPARE has the tables that only the load needs, and later an input.
typedef enum {
    ARENA_MEMORY = 0,
    FILE_MEMORY = 1,
    PROGRAM_MEMORY = 2,
    SPARE_MEMORY = 3,
} Memory;

// Why a blob has returned.
typedef enum {
    DONE = 0,
    PAUSED = 1,
    WANTS_READ = 2,
    UNKNOWN_STEP = 3,
    OTHER_FORMAT = 4,
} Status;

// The sizes of the executor's tables.
typedef enum {
    MAX_AXES = 8,
    MAX_CHAIN = 40,
    MAX_BLOBS = 8,
} Limit;

// A place is four times an offset, plus the number of its memory. It is -1 for nothing.
typedef struct {
    int32_t place;
} Operand;
_Static_assert(sizeof(Operand) == 4, "Python packs this many bytes");

// Row y lies (y % count) * pitch bytes on. With fewer rows than its tensor, it is a ring.
typedef struct {
    int32_t place;
    int32_t count;
    int32_t pitch;
} RowOperand;
_Static_assert(sizeof(RowOperand) == 12, "Python packs this many bytes");

// The start of every step. Its operands follow, with the output first, and its parameters.
//
// `blob` counts within the program's own list. The first step of a chain has the chain's length,
// and each makes its row y at tick y * period + delay. Outside a chain the period is 0.
// `operator` is the model's operator that the step stands for. `cost` is the time that a row
// takes, in int8 products.
typedef struct {
    uint8_t blob;
    uint8_t kind;
    uint8_t chain;
    uint8_t words;
    uint16_t operator;
    uint16_t period;
    int32_t delay;
    int32_t rows;
    int32_t cost;
} Step;
_Static_assert(sizeof(Step) == 20, "Python packs this many bytes");

// The least and the greatest value of an output element.
typedef struct {
    int16_t low;
    int16_t high;
} Limits;
_Static_assert(sizeof(Limits) == 4, "Python packs this many bytes");

// multiplier * 2^(shift - 31)
typedef struct {
    int32_t multiplier;
    int32_t shift;
} Factor;
_Static_assert(sizeof(Factor) == 8, "Python packs this many bytes");

// How a convolution or a pool moves over its input.
typedef struct {
    int32_t in_height;
    int32_t in_width;
    int32_t in_channels;
    int32_t out_width;
    uint16_t height;
    uint16_t width;
    uint16_t stride_y;
    uint16_t stride_x;
    uint16_t dilation_y;
    uint16_t dilation_x;
    uint16_t pad_top;
    uint16_t pad_left;
} Window;
_Static_assert(sizeof(Window) == 32, "Python packs this many bytes");

// One axis of a walk within a row, with the strides in bytes of up to three operands.
typedef struct {
    int32_t length;
    int32_t y;
    int32_t a;
    int32_t b;
} Axis;
_Static_assert(sizeof(Axis) == 16, "Python packs this many bytes");

// An address on any CPU.
typedef struct {
    uint32_t low;
    uint32_t high;
} Address;
_Static_assert(sizeof(Address) == 8, "Python packs this many bytes");

// Bytes of the model's file that Python is to put in a place.
typedef struct {
    int32_t at;
    int32_t place;
    int32_t size;
} Read;
_Static_assert(sizeof(Read) == 12, "Python packs this many bytes");

// The one argument of the executor and of each blob of kernels. It holds all their state.
//
// `operator` is the one that is running, for a profiler to watch. The steps to run lie from
// `cursor` to `end`. Within the stage at the cursor, `tick` and `position` say how far it has
// come. The executor pauses when it has spent `budget`, or with none, what suits its CPU. If it
// `skims`, it only reads. On its next call after a read, it adds those bytes to `checksum`.
//
// A blob that is called with a `fingerprint` compares that with its own, and enters itself in
// `kernels` at `slot`. There in `dearness` it says how often the cost of its steps is to be
// doubled, as it must be for floats on a CPU with no FPU.
typedef struct {
    uint32_t operator;
    int32_t budget;
    int32_t cursor;
    int32_t end;
    int32_t tick;
    int32_t position;
    uint32_t checksum;
    int32_t skims;
    Read read;
    uint32_t fingerprint;
    int32_t slot;
    Address steps;
    Address memories[4];
    Address kernels[8];
    uint16_t dearness[8];
} Block;
_Static_assert(sizeof(Block) == 172, "Python packs this many bytes");
