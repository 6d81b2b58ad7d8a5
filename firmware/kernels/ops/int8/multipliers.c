// The per-channel multipliers of a layer, from the bits of its scales and without floats.
#include "channel.h"

// mantissa * 2^exponent. Unless it is zero, the mantissa has its top bit at bit 47.
typedef struct {
    uint64_t mantissa;
    int32_t exponent;
} Real;

static Real normalised(uint64_t mantissa, int32_t exponent) {
    for (; mantissa && !(mantissa >> 47); exponent--) mantissa <<= 1;
    return (Real){mantissa, exponent};
}

static uint32_t mantissa_of(uint32_t bits) { return (bits & 0x7FFFFF) | (bits >> 23 > 0) << 23; }
static int32_t exponent_of(uint32_t bits) { return max32(bits >> 23, 1) - 150; }

// The reference's QuantizeMultiplier(a / b): the quotient is rounded to 53 bits, and then to 31.
static int32_t quantized_quotient(Real a, Real b, int8_t *shift) {
    *shift = 0;
    if (!a.mantissa) return 0;
    int32_t exponent = a.exponent - b.exponent + 1;
    uint64_t rest = a.mantissa, quotient = 0;
    if (rest < b.mantissa) rest <<= 1, exponent--;
    for (int bit = 0; bit < 54; bit++, rest <<= 1) {
        quotient <<= 1;
        if (rest >= b.mantissa) rest -= b.mantissa, quotient++;
    }
    // With only 48 bits in the dividend, the first rounding never meets a tie.
    uint32_t multiplier = (uint32_t)((quotient + 1 + (1 << 22)) >> 23);
    if (multiplier >> 31) multiplier >>= 1, exponent++;
    if (exponent < -31) return 0;
    *shift = (int8_t)min32(exponent, 127);
    return (int32_t)multiplier;
}

SMALL void prepare_multipliers(int32_t *multipliers, int8_t *shifts, int32_t count,
                               uint32_t in_scale, const void *weight_scales, uint32_t out_scale) {
    Real divisor = normalised(mantissa_of(out_scale), exponent_of(out_scale));
    for (int32_t i = 0; i < count; i++) {
        uint32_t scale = (uint32_t)load32((const uint8_t *)weight_scales + 4 * i);
        Real product = normalised((uint64_t)mantissa_of(in_scale) * mantissa_of(scale),
                                  exponent_of(in_scale) + exponent_of(scale));
        multipliers[i] = quantized_quotient(product, divisor, &shifts[i]);
    }
}
