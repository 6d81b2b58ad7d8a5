// For the kinds of step that stand for several operators: the schema's numbers for those.
#pragma once

#include "job.h"

enum {
    OP_ADD = 0,
    OP_FLOOR = 8,
    OP_MUL = 18,
    OP_RELU_N1_TO_1 = 20,
    OP_SUB = 41,
    OP_DIV = 42,
    OP_EXP = 47,
    OP_MAXIMUM = 55,
    OP_ARG_MAX = 56,
    OP_MINIMUM = 57,
    OP_LESS = 58,
    OP_NEG = 59,
    OP_GREATER = 61,
    OP_GREATER_EQUAL = 62,
    OP_LESS_EQUAL = 63,
    OP_SIN = 66,
    OP_EQUAL = 71,
    OP_NOT_EQUAL = 72,
    OP_LOG = 73,
    OP_SUM = 74,
    OP_SQRT = 75,
    OP_RSQRT = 76,
    OP_POW = 78,
    OP_ARG_MIN = 79,
    OP_REDUCE_PROD = 81,
    OP_REDUCE_MAX = 82,
    OP_LOGICAL_OR = 84,
    OP_LOGICAL_AND = 86,
    OP_LOGICAL_NOT = 87,
    OP_REDUCE_MIN = 89,
    OP_FLOOR_DIV = 90,
    OP_REDUCE_ANY = 91,
    OP_SQUARE = 92,
    OP_FLOOR_MOD = 95,
    OP_SQUARED_DIFFERENCE = 99,
    OP_ABS = 101,
    OP_CEIL = 104,
    OP_COS = 108,
    OP_ELU = 111,
    OP_ROUND = 116,
    OP_REDUCE_ALL = 140,
    OP_GELU = 150,
    OP_RELU_0_TO_1 = 152,
    OP_SIGN = 158,
};

// Moves `a` and `b` to the position along the axes that has this number.
INLINE void locate(const int8_t **a, const int8_t **b, const Axis *axes, int32_t rank,
                   uint32_t number) {
    for (const Axis *axis = axes; axis != axes + rank; number /= (uint32_t)axis++->length) {
        int32_t position = (int32_t)(number % (uint32_t)axis->length);
        *a += position * axis->a, *b += position * axis->b;
    }
}

// Runs the statement after it for each element of a step's walk, with `y`, `a` and `b` at that.
#define FOR_EACH_ELEMENT(job, p, inputs)                                                  \
    Walk walk;                                                                            \
    const Axis run = *(p)->axes;                                                          \
    int8_t *y;                                                                            \
    const int8_t *a, *b __attribute__((unused));                                          \
    for (start_walk(&walk, job, &(p)->y, inputs, (p)->rank, (p)->axes); next_run(&walk);) \
        for (int32_t i = 0; i < run.length && (y = walk.y + i * run.y, a = walk.a + i * run.a, \
                                               b = walk.b + i * run.b, true);             \
             i++)
