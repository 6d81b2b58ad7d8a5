// QUANTIZE from float32 and DEQUANTIZE to it, rounded as IEEE floats would, with integers alone.
#include "int8.h"

INLINE uint32_t significand(uint32_t bits) { return (bits & 0x7FFFFF) | 0x800000; }

// round(x / scale), or 512 if that is more, for the bits of an x that is not negative.
NOINLINE int32_t steps_in(uint32_t x, uint32_t scale) {
    int32_t shift = (int32_t)(x >> 23) - (int32_t)(scale >> 23) + 1;
    if (shift < 0 || x > 0x7F800000) return 0;
    if (shift > 10) return 512;
    uint32_t divisor = significand(scale), rest = significand(x) << min32(shift, 8);
    uint32_t halves = rest / divisor;
    rest -= halves * divisor;
    for (; shift > 8; shift--) {
        halves *= 2, rest *= 2;
        if (rest >= divisor) halves++, rest -= divisor;
    }
    // A quotient just short of the next half becomes that half when it is rounded to 24 bits.
    uint32_t gap = divisor - rest;
    if (gap <= halves) {
        for (uint32_t top = halves; top < 1 << 24; top *= 2) gap *= 2;
        halves += gap <= divisor;
    }
    return (int32_t)(halves + 1) / 2;
}

// A multiplication gives x / scale to within MARGIN of its last bit. As for ADD, that settles the
// result unless it is so near to a half. Large quotients and NaN are left to `steps_in` too.
enum {
    FRACTION_BITS = 12,
    MARGIN = 8,
    NUDGE = (1 << (FRACTION_BITS - 1)) + MARGIN,
    CLEAR_OF_A_HALF = (1 << FRACTION_BITS) - 2 * MARGIN,  // one of these bits is set
    LEAST_SHIFT = 8,
};

// Just under 2^54 / significand(scale).
INLINE int32_t reciprocal(uint32_t scale) {
    uint32_t divisor = significand(scale), rest = (1 << 30) - 1, quotient = 0;
    for (int32_t bytes = 4; bytes; bytes--) {
        quotient = quotient << 8 | rest / divisor;
        rest = rest % divisor << 8 | 0xFF;
    }
    return (int32_t)quotient;
}

INLINE int32_t high_word(int32_t a, int32_t b) {
#ifdef NO_LONG_MULTIPLY
    return doubling_high_multiply(a, b) >> 1;
#else
    return (int32_t)((int64_t)a * b >> 32);
#endif
}

// NaN becomes zero.
void run_quantize(const Job *job, const QuantizeStep *p) {
    const int32_t *in = row_of(job, &p->x, job->first);
    int8_t *out = row_of(job, &p->y, job->first);
    const int32_t *end = in + (job->end - job->first) * p->count;
    int32_t zero_point = p->zero_point, low = p->limits.low, high = p->limits.high;
    int32_t factor = reciprocal(p->scale), shift_of_zero = (p->scale >> 23) + 29 - FRACTION_BITS;
    for (; in != end; in++) {
#ifdef __ARM_FEATURE_MVE
        for (; end - in > 4; in += 4, out += 4) {
            int32x4_t x = vldrwq_s32(in), shifts = (x >> 23 & 0xFF) - shift_of_zero;
            int32x4_t product = vmulhq_s32(((x & 0x7FFFFF) | 0x800000) << 7, vdupq_n_s32(factor));
            int32x4_t estimate = vshlq_s32(product, vmaxq_s32(shifts, vdupq_n_s32(-31))) + NUDGE;
            mve_pred16_t is_small = vcmpleq_n_s32(shifts, -LEAST_SHIFT);
            if (vcmpneq_m_n_s32(estimate & CLEAR_OF_A_HALF, 0, is_small) != 0xFFFF) break;
            int32x4_t steps = estimate >> FRACTION_BITS;
            steps = vnegq_m_s32(steps, steps, vcmpltq_n_s32(x, 0));
            vstrbq_s32(out, clamped(steps + zero_point, low, high));
        }
#endif
        int32_t x = *in, shift = shift_of_zero - (x >> 23 & 0xFF), estimate = 0;
        if (shift >= LEAST_SHIFT) {
            int32_t product = high_word(significand(x) << 7, factor);
            estimate = (product >> min32(shift, 31)) + NUDGE;
        }
        int32_t steps = estimate >> FRACTION_BITS;
        if (__builtin_expect(!(estimate & CLEAR_OF_A_HALF), 0))
            steps = steps_in(x & INT32_MAX, p->scale);
        *out++ = (int8_t)clamp(zero_point + (x < 0 ? -steps : steps), low, high);
    }
}

void run_dequantize(const Job *job, const DequantizeStep *p) {
    const int8_t *in = row_of(job, &p->x, job->first);
    uint32_t *out = row_of(job, &p->y, job->first);
    int32_t count = (job->end - job->first) * p->count, zero_point = p->zero_point;
    int32_t mask = p->limits.low < 0 ? -1 : 0xFF;
    uint32_t scale = p->scale;
    for (int32_t i = 0; i < count; i++) {
        int32_t steps = (in[i] & mask) - zero_point;
        uint32_t bits = (uint32_t)(steps < 0 ? -steps : steps) * significand(scale);
        if (bits) {
            uint32_t exponent = (scale >> 23) + 7;
#ifdef __ARM_FEATURE_CLZ
            exponent -= __builtin_clz(bits), bits <<= __builtin_clz(bits);
#else
            for (; !(bits >> 31); exponent--) bits <<= 1;
#endif
            // To nearest even. The leading one, and any carry, add to the exponent.
            bits = (exponent << 23) + (bits >> 8) + ((bits & 0xFF) + (bits >> 8 & 1) > 0x80);
        }
        out[i] = bits | ((uint32_t)steps & 0x80000000u);
    }
}
