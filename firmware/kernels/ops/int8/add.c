// ADD and SUB of two tensors of one shape.
//
// The reference rescales three times. Two multiplications estimate its result to within 2^-8 of a
// step, which settles the byte unless the estimate lies that near to a half. Only then, about once
// in a hundred, are the reference's own steps taken.
#include "channel.h"

#if defined(__AVX2__)
#include "arch/avx2/outputs.h"
#elif defined(__ARM_FEATURE_MVE)
#include "arch/mve/outputs.h"
#endif

enum {
    FRACTION_BITS = 17,
    // Each gain is off by under 0.75, times 255; the reference's own roundings add under 16.
    MARGIN = 512,
    CLEAR_OF_A_HALF = (1 << FRACTION_BITS) - 2 * MARGIN,  // one of these bits is set
    LARGEST_OUT_SHIFT = -15,                              // beyond it an estimate might overflow
};

typedef struct {
    const Add *add;
    int32_t a_gain, b_gain, offset;
} Estimate;

SMALL static int32_t gain(const Add *add, int32_t multiplier, int32_t shift) {
    int32_t scaled = rescale(1 << 30, multiplier, shift);  // an input of 2^10
    return rescale(scaled, add->out_multiplier, add->out_shift + FRACTION_BITS - 10);
}

static Estimate estimate_of(const Add *add) {
    Estimate e = {.add = add};  // all zeros, it is always too near to a half
    if (add->out_shift > LARGEST_OUT_SHIFT) return e;
    e.a_gain = gain(add, add->a_multiplier, add->a_shift);
    e.b_gain = gain(add, add->b_multiplier, add->b_shift) * (add->subtract ? -1 : 1);
    e.offset = (2 * add->out_zero_point + 1) * (1 << (FRACTION_BITS - 1)) + MARGIN -
               add->a_zero_point * e.a_gain - add->b_zero_point * e.b_gain;
    return e;
}

SMALL __attribute__((noinline)) int8_t add_one(const Add *add, int32_t a, int32_t b) {
    a = rescale((a - add->a_zero_point) * (1 << 20), add->a_multiplier, add->a_shift);
    b = rescale((b - add->b_zero_point) * (1 << 20), add->b_multiplier, add->b_shift);
    int32_t sum = rescale(add->subtract ? a - b : a + b, add->out_multiplier, add->out_shift);
    return (int8_t)clamp(sum + add->out_zero_point, add->low, add->high);
}

INLINE void sum(Estimate e, int32_t low, int32_t high, int32_t a, int32_t b, int8_t *out) {
    int32_t estimate = e.offset + a * e.a_gain + b * e.b_gain;
    if (__builtin_expect(estimate & CLEAR_OF_A_HALF, 1))
        *out = clamp(estimate >> FRACTION_BITS, low, high);
    else
        *out = add_one(e.add, a, b);
}

#ifdef __AVX2__
INLINE bool sum_eight(Estimate e, const int8_t *a, const int8_t *b, int8_t *out) {
    __m256i left = _mm256_mullo_epi32(_mm256_cvtepi8_epi32(load8(a)), all(e.a_gain));
    __m256i right = _mm256_mullo_epi32(_mm256_cvtepi8_epi32(load8(b)), all(e.b_gain));
    __m256i x = _mm256_add_epi32(_mm256_add_epi32(left, right), all(e.offset));
    if (_mm256_movemask_epi8(_mm256_cmpeq_epi32(x & all(CLEAR_OF_A_HALF), all(0)))) return false;
    x = packed(_mm256_srai_epi32(x, FRACTION_BITS), all(e.add->low), all(e.add->high));
    store_halves(x, out, out + 4);
    return true;
}
#endif

#ifdef __ARM_FEATURE_MVE
INLINE void sum_four(Estimate e, int32_t low, int32_t high, int32x4_t a, int32x4_t b, int8_t *out) {
    int32x4_t x = vmlaq_n_s32(vmlaq_n_s32(vdupq_n_s32(e.offset), a, e.a_gain), b, e.b_gain);
    mve_pred16_t near = vcmpeqq_n_s32(x & CLEAR_OF_A_HALF, 0);
    x = clamped(vshrq_n_s32(x, FRACTION_BITS), low, high);
    if (__builtin_expect(near, 0))
        for (int32_t i = 0; i < 4; i++)
            if (near >> 4 * i & 1) x[i] = add_one(e.add, a[i], b[i]);
    vstrbq_s32(out, x);
}
#endif

// `count` sums, and then `rest` more for which b is zero.
NOINLINE void sum_run(const Estimate *estimate, const int8_t *a, const int8_t *b, int8_t *out,
                      int32_t count, int32_t rest) {
    Estimate e = *estimate;
#ifdef NARROWS_AFTERWARDS
    int32_t low = -128, high = 127;  // narrow_rows does the rest
#else
    int32_t low = e.add->low, high = e.add->high;
#endif
#ifdef __ARM_FEATURE_MVE
    for (; count >= 4; count -= 4, a += 4, b += 4, out += 4)
        sum_four(e, low, high, vldrbq_s32(a), vldrbq_s32(b), out);
    for (; !count && rest >= 4; rest -= 4, a += 4, out += 4)
        sum_four(e, low, high, vldrbq_s32(a), vdupq_n_s32(e.add->b_zero_point), out);
#else
#ifdef __AVX2__
    for (; count >= 8; count -= 8, a += 8, b += 8, out += 8)
        if (!sum_eight(e, a, b, out))
            for (int32_t i = 0; i < 8; i++) sum(e, low, high, a[i], b[i], out + i);
#endif
    for (const int8_t *end = a + (count & -4); a != end; a += 4, b += 4, out += 4)
#pragma GCC unroll 4
        for (int32_t i = 0; i < 4; i++) sum(e, low, high, a[i], b[i], out + i);
#endif
    for (count &= 3; count; count--) sum(e, low, high, *a++, *b++, out++);
    for (int32_t zero = e.add->b_zero_point; rest; rest--) sum(e, low, high, *a++, zero, out++);
}

SMALL void add_rows(const Add *add, const Rows *a, const Rows *b, const Rows *out, int32_t width,
              int32_t channels, int32_t b_channels, int32_t first, int32_t end) {
    Estimate estimate = estimate_of(add);
    bool dense = a->step == channels && b->step == channels && out->step == channels;
    int32_t runs = width, count = b_channels, rest = channels - b_channels;
    if (dense && !rest) runs = 1, count *= width;
    for (int32_t y = first; y < end; y++) {
        const int8_t *left = row_at(a, y), *right = row_at(b, y);
        int8_t *to = row_at(out, y);
        for (int32_t x = 0; x < runs; x++)
            sum_run(&estimate, left + x * a->step, right + x * b->step, to + x * out->step,
                    count, rest);
    }
    narrow_rows(out, width, channels, first, end, add->low, add->high);
}
