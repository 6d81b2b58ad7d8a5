// MUL, PRELU, MAXIMUM and MINIMUM. Along the innermost axis, an output's elements are adjacent.
#include "int8.h"

INLINE int8_t amplified(int32_t x, Gain gain) {
    x = (int32_t)((uint32_t)x << gain.left);
#ifdef __ARM_FEATURE_DSP
    __asm__("smmulr %0, %0, %1" : "+r"(x) : "r"(gain.multiplier));
#else
    x = doubling_high_multiply(x >> 1, gain.multiplier);
#endif
    return (int8_t)clamp((2 * x + gain.nudge + (x >> 31)) >> gain.right, -128, 127);
}

// These two work from copies of their parameters, which stores through `out` cannot alias.
NOINLINE void multiply(const MulStep *p, int8_t *out, const int8_t *a, const int8_t *b) {
    const Gain product = p->product;
    int32_t a_zero_point = p->a_zero_point, b_zero_point = p->b_zero_point;
    int32_t a_stride = p->axes->a, b_stride = p->axes->b;
    for (int8_t *end = out + p->axes->length; out != end; a += a_stride, b += b_stride)
        *out++ = amplified((*a - a_zero_point) * (*b - b_zero_point), product);
}

NOINLINE void prelu(const PreluStep *p, int8_t *out, const int8_t *a, const int8_t *b) {
    const Gain product = p->product, positive = p->positive;
    int32_t a_zero_point = p->a_zero_point, b_zero_point = p->b_zero_point;
    int32_t a_stride = p->axes->a, b_stride = p->axes->b;
    for (int8_t *end = out + p->axes->length; out != end; a += a_stride, b += b_stride) {
        int32_t x = *a - a_zero_point;
        *out++ = x >= 0 ? amplified(x, positive) : amplified(x * (*b - b_zero_point), product);
    }
}

void run_mul(const Job *job, const MulStep *p) {
    Walk walk;
    for (start_walk(&walk, job, &p->y, 2, p->rank, p->axes); next_run(&walk);) {
        multiply(p, walk.y, walk.a, walk.b);
        limit(p->limits, walk.y, p->axes->length);
    }
}

void run_prelu(const Job *job, const PreluStep *p) {
    Walk walk;
    for (start_walk(&walk, job, &p->y, 2, p->rank, p->axes); next_run(&walk);)
        prelu(p, walk.y, walk.a, walk.b);
}

NOINLINE void extremes(const Job *job, const ExtremeStep *p, bool largest) {
    const Axis *axis = p->axes;
    Walk walk;
    for (start_walk(&walk, job, &p->y, 2, p->rank, axis); next_run(&walk);) {
        if (largest && axis->a && axis->b) {
            larger_of(walk.y, walk.a, walk.b, axis->length);
            continue;
        }
        for (int32_t i = 0; i < axis->length; i++) {
            int32_t a = walk.a[i * axis->a], b = walk.b[i * axis->b];
            walk.y[i] = (int8_t)(largest ? max32(a, b) : min32(a, b));
        }
    }
}

void run_maximum(const Job *job, const MaximumStep *p) { extremes(job, p, true); }
void run_minimum(const Job *job, const MinimumStep *p) { extremes(job, p, false); }
