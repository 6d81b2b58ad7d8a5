// Quantises and dequantises arrays, exactly and with integers alone.
#include "imaging.h"

enum { STRETCH = 6000 };  // elements in one call

// mantissa * 2^exponent, with a mantissa of exactly 24 bits, or 0.
typedef struct {
    uint32_t mantissa;
    int32_t exponent;
} Magnitude;

INLINE Magnitude magnitude(uint32_t mantissa, int32_t exponent) {
    for (; mantissa && mantissa < 1 << 16; exponent -= 8) mantissa <<= 8;
    for (; mantissa && mantissa < 1 << 23; exponent--) mantissa <<= 1;
    return (Magnitude){mantissa, exponent};
}

// The bits of the float nearest to count * scale, for a count below 2^17.
static APART uint32_t product_bits(uint32_t count, Magnitude scale) {
    Magnitude factor = magnitude(count, 0);
    if (!count || !scale.mantissa) return 0;
    // The top 31 bits of a 17 by 24 bit product, the last of them standing for all the rest too.
    uint32_t top = factor.mantissa >> 7, low = top * (scale.mantissa & 1023);
    uint32_t product = (top * (scale.mantissa >> 10) + (low >> 10)) | ((low & 1023) != 0);
    int32_t shift = product >> 30 ? 7 : 6;
    int32_t biased = factor.exponent + scale.exponent + 17 + shift + 149;
    if (biased < 0) {
        shift -= biased;
        biased = 0;
    }
    if (biased > 253) return 0x7F800000;
    if (shift > 31) return 0;
    product += (1u << (shift - 1)) - 1 + (product >> shift & 1);
    return ((uint32_t)biased << 23) + (product >> shift);
}

// value / scale to the nearest whole number, halves up, by long division. Large ones saturate.
static APART int32_t quotient(Magnitude value, Magnitude scale) {
    int32_t digits = value.exponent - scale.exponent + 2;
    if (!value.mantissa || digits < 1) return 0;
    if (digits > 20) return 1 << 18;
    uint32_t rest = value.mantissa, halves = 0;
    for (; digits; digits--, rest <<= 1) {
        halves <<= 1;
        if (rest >= scale.mantissa) {
            rest -= scale.mantissa;
            halves++;
        }
    }
    return (halves + 1) >> 1;
}

INLINE int32_t quantize(int32_t element, int32_t dtype, Magnitude scale) {
    uint32_t mantissa = element < 0 ? -(uint32_t)element : (uint32_t)element;
    int32_t exponent = 0;
    if (dtype == 'f') {
        if ((element & 0x7FFFFFFF) > 0x7F800000) return 0;  // NaN
        int32_t biased = element >> 23 & 255;
        mantissa = (element & 0x7FFFFF) | (biased ? 1 << 23 : 0);
        exponent = (biased ? biased : 1) - 150;
    }
    int32_t steps = quotient(magnitude(mantissa, exponent), scale);
    return element < 0 ? -steps : steps;
}

// The bits of an element's real value, as a float.
INLINE int32_t dequantize(int32_t element, int32_t dtype, int32_t zero_point, Magnitude scale,
                          int negative) {
    if (dtype == 'f') return element;
    element -= zero_point;
    uint32_t sign = (uint32_t)((element < 0) != negative) << 31;
    return (int32_t)(sign | product_bits(element < 0 ? -element : element, scale));
}

static APART void convert_row(const Convert *job, const uint8_t *from, int32_t count) {
    const int negative = job->scale_mantissa < 0, wide = job->to == 'h' || job->to == 'H';
    const Magnitude scale =
        magnitude(negative ? -job->scale_mantissa : job->scale_mantissa, job->scale_exponent);
    const int32_t low = job->to == 'b' ? -128 : job->to == 'h' ? -32768 : 0;
    uint8_t *to = job->target.bytes + (job->done << (job->to == 'f' ? 2 : wide));
    for (int32_t i = 0; i < count; i++) {
        int32_t value = load_element(from + i * job->strides[3], job->from);
        if (job->to == 'f') {
            store32(to, dequantize(value, job->from, job->zero_point, scale, negative));
            to += 4;
        } else {
            value = quantize(value, job->from, scale);
            value = clamp((negative ? -value : value) + job->zero_point, low,
                          low + (wide ? 65535 : 255));
            *to++ = (uint8_t)value;
            if (wide) *to++ = (uint8_t)(value >> 8);
        }
    }
}

int32_t convert(Convert *job) {
    int32_t *at = job->at, *shape = job->shape, left = STRETCH;
    if (!job->done) at[0] = at[1] = at[2] = at[3] = 0;
    while (at[0] < shape[0] && left) {
        int32_t offset = 0, count = clamp(shape[3] - at[3], 0, left);
        for (int32_t axis = 0; axis < 4; axis++) offset += at[axis] * job->strides[axis];
        convert_row(job, job->source.bytes + offset, count);
        job->done += count, at[3] += count, left -= count;
        for (int32_t axis = 3; axis && at[axis] == shape[axis]; axis--)
            at[axis] = 0, at[axis - 1]++;
    }
    return at[0] < shape[0];
}
