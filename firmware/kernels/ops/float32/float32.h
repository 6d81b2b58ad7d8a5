// What the float kernels share: reading stored numbers, the limits, and element-wise work.
#pragma once

#include "float_math.h"
#include "steps.h"

#define NOINLINE static __attribute__((noinline))

#if defined(__ARM_FP) || defined(__x86_64__)
#define HAS_FPU
#define UNROLLED _Pragma("GCC unroll 4")
#else
#define UNROLLED  // each operation is a call, so it would gain little
#endif

// Numbers as the model's file has them, at any address.
typedef struct {
    const int8_t *data, *scales;
    Encoding encoding;
} Stored;

// Puts the `count` numbers from index `first` on into every `step`th float.
void widen(float *to, int32_t step, const Stored *from, int32_t first, int32_t count);

// The same numbers as floats: where they lie if that will do, and else in `room`.
const float *floats_of(const Stored *from, int32_t first, int32_t count, float *room);

// Brings `count` outputs within the limits. A NaN stays one, with the same bits on every CPU.
void limit(Limits limits, float *y, int32_t count);

INLINE void add_to(float *y, const float *x, int32_t count) {
    while (count--) *y++ += *x++;
}

typedef void (*UnaryRun)(float *y, const float *a, int32_t count, float alpha);
typedef void (*BinaryRun)(float *y, const float *a, int32_t a_step, const float *b, int32_t b_step,
                          int32_t count);

void map_unary(const Job *job, const UnaryStep *p, UnaryRun run);
void map_binary(const Job *job, const BinaryStep *p, BinaryRun run);

// The kernel of a unary kind, from an expression in `x` and `alpha`.
#define UNARY(name, expression)                                                    \
    static void name##_run(float *y, const float *a, int32_t count, float alpha) { \
        (void)alpha;                                                               \
        while (count--) {                                                          \
            float x = *a++;                                                        \
            *y++ = expression;                                                     \
        }                                                                          \
    }                                                                              \
    void run_##name(const Job *job, const UnaryStep *p) { map_unary(job, p, name##_run); }

// The kernel of a binary kind, from an expression in `a` and `b`.
#define BINARY(name, expression)                                                       \
    static void name##_run(float *y, const float *as, int32_t a_step, const float *bs, \
                           int32_t b_step, int32_t count) {                            \
        for (; count--; as += a_step, bs += b_step) {                                  \
            float a = *as, b = *bs;                                                    \
            *y++ = expression;                                                         \
        }                                                                              \
    }                                                                                  \
    void run_##name(const Job *job, const BinaryStep *p) { map_binary(job, p, name##_run); }
