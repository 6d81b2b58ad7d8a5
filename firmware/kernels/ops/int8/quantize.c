// QUANTIZE from float32 and DEQUANTIZE to it, rounded as IEEE floats would, with integers alone.
#include "int8.h"

INLINE uint32_t significand(uint32_t bits) { return (bits & 0x7FFFFF) | 0x800000; }

// round(x / scale), or 512 if that is more, for the bits of an x that is not negative.
INLINE int32_t steps_in(uint32_t x, uint32_t scale) {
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

// NaN becomes zero.
void run_quantize(const Job *job, const QuantizeStep *p) {
    const int32_t *in = row_of(job, &p->x, job->first);
    int8_t *out = row_of(job, &p->y, job->first);
    int32_t count = (job->end - job->first) * p->count, zero_point = p->zero_point;
    int32_t low = p->limits.low, high = p->limits.high;
    uint32_t scale = p->scale;
    for (int32_t i = 0; i < count; i++) {
        int32_t steps = steps_in(in[i] & INT32_MAX, scale);
        out[i] = (int8_t)clamp(zero_point + (in[i] < 0 ? -steps : steps), low, high);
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
            for (; !(bits >> 31); exponent--) bits <<= 1;
            // To nearest even. The leading one, and any carry, add to the exponent.
            bits = (exponent << 23) + (bits >> 8) + ((bits & 0xFF) + (bits >> 8 & 1) > 0x80);
        }
        out[i] = bits | ((uint32_t)steps & 0x80000000u);
    }
}
