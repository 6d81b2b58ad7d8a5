// QUANTIZE from float32 and DEQUANTIZE to it, rounded as IEEE floats would, with integers alone.
#include "steps.h"

typedef struct {
    int32_t count;
    uint32_t scale;  // the bits of a float between 2^-100 and 2^100
    int32_t zero_point;
} Conversion;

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
void run_quantize(const Job *job) {
    const Conversion p = *(const Conversion *)job->parameters;
    const int32_t *in = (const int32_t *)job->in[0].data;
    int8_t *out = job->out.data;
    int32_t low = job->step->low, high = job->step->high;
    for (int32_t i = 0; i < p.count; i++) {
        int32_t steps = steps_in(in[i] & INT32_MAX, p.scale);
        out[i] = (int8_t)clamp(p.zero_point + (in[i] < 0 ? -steps : steps), low, high);
    }
}

// The step's limits are those of its input, and so tell whether that is signed.
void run_dequantize(const Job *job) {
    const Conversion p = *(const Conversion *)job->parameters;
    const int8_t *in = job->in[0].data;
    uint32_t *out = (uint32_t *)job->out.data;
    int32_t mask = job->step->low < 0 ? -1 : 0xFF;
    for (int32_t i = 0; i < p.count; i++) {
        int32_t steps = (in[i] & mask) - p.zero_point;
        uint32_t bits = (uint32_t)(steps < 0 ? -steps : steps) * significand(p.scale);
        if (bits) {
            uint32_t exponent = (p.scale >> 23) + 7;
            for (; !(bits >> 31); exponent--) bits <<= 1;
            // To nearest even. The leading one, and any carry, add to the exponent.
            bits = (exponent << 23) + (bits >> 8) + ((bits & 0xFF) + (bits >> 8 & 1) > 0x80);
        }
        out[i] = bits | ((uint32_t)steps & 0x80000000u);
    }
}
