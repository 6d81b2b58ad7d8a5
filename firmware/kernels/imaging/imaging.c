// The work around an inference: resampling a picture, converting an array and scanning scores.
// Python (ml/imaging.py) packs the blocks, and has proved every address, size and stride in them.
// There is no float arithmetic here, since some CPUs have none, and no alignment is assumed.

#include <stdint.h>

#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

// Eight bytes on every CPU, so that a block has one layout.
typedef union {
    uint8_t *bytes;
    uint32_t words[2];
} address_t;

typedef struct {
    uint32_t job, unused;
    address_t source, target, tables;
} header_t;

typedef struct __attribute__((packed, may_alias)) {
    uint16_t value;
} any16_t;

typedef struct __attribute__((packed, may_alias)) {
    uint32_t value;
} any32_t;

INLINE uint32_t load16(const uint8_t *at) { return ((const any16_t *)at)->value; }
INLINE uint32_t load32(const uint8_t *at) { return ((const any32_t *)at)->value; }

INLINE int32_t clamp(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

// An integer's value, or a float's bits.
INLINE int32_t load_element(const uint8_t *at, int32_t dtype) {
    if (dtype == 'f') return (int32_t)load32(at);
    if (dtype == 'b') return (int8_t)*at;
    if (dtype == 'B') return *at;
    return dtype == 'h' ? (int16_t)load16(at) : (int32_t)load16(at);
}

// ---- Resampling

enum { GRAYSCALE, RGB565, RGB565_BE, RGB888, BGR888, YUV422 };
enum { STRIP = 64 };  // columns done together, so that their taps are worked out only once

typedef struct {
    int32_t start, step, low, high;  // start and step are 16.16
} axis_t;

typedef struct {
    header_t at;
    int32_t format, stride, blend, itemsize, table_stride;
    axis_t x, y;
    int32_t height, width, channels, row_step, pixel_step, channel_step;
} resample_t;

// The two source pixels that an output pixel blends on one axis, and the second one's weight.
typedef struct {
    uint16_t first, second, weight;  // of 65536
} taps_t;

typedef struct {
    const uint8_t *upper, *lower;
    uint32_t weight;
} rows_t;

APART void find_taps(taps_t *taps, const axis_t *axis, int32_t output, int32_t blend) {
    int32_t position = axis->start + output * axis->step;
    taps->first = (uint16_t)clamp(position >> 16, axis->low, axis->high);
    taps->second = (uint16_t)clamp((position >> 16) + 1, axis->low, axis->high);
    taps->weight = blend ? (uint16_t)position : 0;
}

// Spread out, the channels of a pixel have room to be blended by one multiplication.
INLINE uint32_t spread565(const uint8_t *row, int32_t x, int swapped) {
    uint32_t pixel = load16(row + 2 * x);
    if (swapped) pixel = (pixel >> 8 | pixel << 8) & 0xFFFF;
    return (pixel | pixel << 16) & 0x07E0F81F;
}

INLINE uint32_t mix565(uint32_t a, uint32_t b, uint32_t t) {
    return (a * 32 + (b - a) * t + 0x02008010) >> 5 & 0x07E0F81F;
}

INLINE uint32_t mix8(uint32_t a, uint32_t b, uint32_t t) { return (a * 256 + (b - a) * t + 128) >> 8; }

// To red | green << 8 | blue << 16, with each channel's high bits repeated.
INLINE uint32_t widen(uint32_t spread) {
    uint32_t red = spread >> 11 & 31, green = spread >> 21, blue = spread & 31;
    return (red * 33 >> 2) | (green * 65 >> 4) << 8 | (blue * 33 >> 2) << 16;
}

INLINE uint32_t blend8(const rows_t *rows, int32_t left, int32_t right, uint32_t weight) {
    uint32_t t = rows->weight >> 8;
    return mix8(mix8(rows->upper[left], rows->lower[left], t),
                mix8(rows->upper[right], rows->lower[right], t), weight >> 8);
}

// Two pixels are Y0 U Y1 V, in the full range of JPEG. The factors are in 256ths.
INLINE uint32_t blend_yuv(const rows_t *rows, int32_t left, int32_t right, uint32_t weight,
                          int32_t channels) {
    int32_t y = blend8(rows, 2 * left, 2 * right, weight);
    if (channels == 1) return y * 0x010101;
    int32_t left_pair = 4 * (left >> 1), right_pair = 4 * (right >> 1);
    int32_t u = (int32_t)blend8(rows, left_pair + 1, right_pair + 1, weight) - 128;
    int32_t v = (int32_t)blend8(rows, left_pair + 3, right_pair + 3, weight) - 128;
    int32_t red = clamp(y + ((359 * v + 128) >> 8), 0, 255);
    int32_t green = clamp(y + ((-88 * u - 183 * v + 128) >> 8), 0, 255);
    int32_t blue = clamp(y + ((454 * u + 128) >> 8), 0, 255);
    return red | green << 8 | blue << 16;
}

INLINE uint32_t blend_pixel(const rows_t *rows, int32_t left, int32_t right, uint32_t weight,
                            int format, int32_t channels) {
    if (format == RGB565 || format == RGB565_BE) {
        int swapped = format == RGB565_BE;
        uint32_t t = rows->weight >> 11;
        uint32_t a = mix565(spread565(rows->upper, left, swapped), spread565(rows->lower, left, swapped), t);
        uint32_t b = mix565(spread565(rows->upper, right, swapped), spread565(rows->lower, right, swapped), t);
        return widen(mix565(a, b, weight >> 11));
    }
    if (format == GRAYSCALE) {
        uint32_t grey = blend8(rows, left, right, weight);
        // A colour model sees grey by way of RGB565, as on OpenMV.
        return channels == 1 ? grey * 0x010101 : widen((grey >> 3) * 0x801 | (grey >> 2) << 21);
    }
    if (format == YUV422) return blend_yuv(rows, left, right, weight, channels);
    uint32_t pixel = 0;
    for (int32_t i = 0; i < 3; i++) {
        int32_t channel = format == RGB888 ? 2 - i : i;
        pixel = pixel << 8 | blend8(rows, 3 * left + channel, 3 * right + channel, weight);
    }
    return pixel;
}

INLINE void blend_run(rows_t rows, const taps_t *taps, uint32_t *pixels, int32_t count, int format,
                      int32_t channels) {
    for (uint32_t *end = pixels + count; pixels < end; taps++)
        *pixels++ = blend_pixel(&rows, taps->first, taps->second, taps->weight, format, channels);
}

APART void blend_strip(const resample_t *job, const rows_t *rows, const taps_t *taps,
                       uint32_t *pixels, int32_t count) {
    // The cameras' own format gets a loop to itself.
    if (job->format == RGB565) blend_run(*rows, taps, pixels, count, RGB565, 0);
    else blend_run(*rows, taps, pixels, count, job->format, job->channels);
}

INLINE void put(uint8_t *to, const uint8_t *table, uint32_t value, int32_t itemsize) {
    if (itemsize == 1) *to = table[value];
    else ((any32_t *)to)->value = load32(table + 4 * value);
}

INLINE void write_run(const resample_t *job, const uint32_t *pixels, int32_t count, uint8_t *to,
                      int32_t itemsize, int32_t channels) {
    const int32_t step = job->pixel_step, plane = job->channel_step;
    const uint8_t *reds = job->at.tables.bytes, *greens = reds + job->table_stride;
    const uint8_t *blues = greens + job->table_stride;
    for (int32_t i = 0; i < count; i++) {
        uint32_t red = pixels[i] & 255, green = pixels[i] >> 8 & 255, blue = pixels[i] >> 16;
        uint8_t *at = to + i * step;
        if (channels == 1) {
            put(at, reds, (38 * red + 75 * green + 15 * blue) >> 7, itemsize);
        } else {
            put(at, reds, red, itemsize);
            put(at + plane, greens, green, itemsize);
            put(at + 2 * plane, blues, blue, itemsize);
        }
    }
}

APART void write_strip(const resample_t *job, const uint32_t *pixels, int32_t count, uint8_t *to) {
    if (job->itemsize == 1 && job->channels == 3) write_run(job, pixels, count, to, 1, 3);
    else write_run(job, pixels, count, to, job->itemsize, job->channels);
}

APART void resample(const resample_t *job) {
    const uint8_t *source = job->at.source.bytes;
    taps_t across[STRIP], down;
    uint32_t pixels[STRIP];
    for (int32_t x = 0; x < job->width; x += STRIP) {
        int32_t count = job->width - x < STRIP ? job->width - x : STRIP;
        for (int32_t i = 0; i < count; i++) find_taps(&across[i], &job->x, x + i, job->blend);
        for (int32_t y = 0; y < job->height; y++) {
            find_taps(&down, &job->y, y, job->blend);
            rows_t rows = {source + down.first * job->stride, source + down.second * job->stride,
                           down.weight};
            blend_strip(job, &rows, across, pixels, count);
            write_strip(job, pixels, count,
                        job->at.target.bytes + (y * job->row_step + x * job->pixel_step));
        }
    }
}

// ---- Converting

typedef struct {
    header_t at;
    int32_t from, to, scale_mantissa, scale_exponent, zero_point;
    int32_t shape[4], strides[4];
} convert_t;

// mantissa * 2^exponent, with a mantissa of exactly 24 bits, or 0.
typedef struct {
    uint32_t mantissa;
    int32_t exponent;
} magnitude_t;

INLINE magnitude_t magnitude(uint32_t mantissa, int32_t exponent) {
    for (; mantissa && mantissa < 1 << 16; exponent -= 8) mantissa <<= 8;
    for (; mantissa && mantissa < 1 << 23; exponent--) mantissa <<= 1;
    return (magnitude_t){mantissa, exponent};
}

// The bits of the float nearest to count * scale, for a count below 2^17.
APART uint32_t product_bits(uint32_t count, magnitude_t scale) {
    magnitude_t factor = magnitude(count, 0);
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
APART int32_t quotient(magnitude_t value, magnitude_t scale) {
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

INLINE int32_t quantize(int32_t element, int32_t dtype, magnitude_t scale) {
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
INLINE int32_t dequantize(int32_t element, int32_t dtype, int32_t zero_point, magnitude_t scale,
                          int negative) {
    if (dtype == 'f') return element;
    element -= zero_point;
    uint32_t sign = (uint32_t)((element < 0) != negative) << 31;
    return (int32_t)(sign | product_bits(element < 0 ? -element : element, scale));
}

// A float as 16.16 fixed point, cut toward zero. Its size stops short of 4096, so that Python can
// add a few and still have a small int.
INLINE int32_t fixed_point(int32_t bits) {
    int32_t shift = 138 - (bits >> 23 & 255), mantissa = ((bits & 0x7FFFFF) | 1 << 23) << 4;
    int32_t size = shift < 0 ? (1 << 28) - 1 : shift > 31 ? 0 : mantissa >> shift;
    return bits < 0 ? -size : size;
}

APART uint8_t *convert_row(const convert_t *job, const uint8_t *from, uint8_t *to) {
    const int negative = job->scale_mantissa < 0, wide = job->to == 'h' || job->to == 'H';
    const magnitude_t scale =
        magnitude(negative ? -job->scale_mantissa : job->scale_mantissa, job->scale_exponent);
    const int32_t low = job->to == 'b' ? -128 : job->to == 'h' ? -32768 : 0;
    for (int32_t i = 0; i < job->shape[3]; i++) {
        int32_t value = load_element(from + i * job->strides[3], job->from);
        if (job->to == 'f' || job->to == 'i') {
            value = dequantize(value, job->from, job->zero_point, scale, negative);
            ((any32_t *)to)->value = (uint32_t)(job->to == 'i' ? fixed_point(value) : value);
            to += 4;
        } else {
            value = quantize(value, job->from, scale);
            value = clamp((negative ? -value : value) + job->zero_point, low, low + (wide ? 65535 : 255));
            *to++ = (uint8_t)value;
            if (wide) *to++ = (uint8_t)(value >> 8);
        }
    }
    return to;
}

// `tables`, if there is one, lists the positions to take along the third axis.
APART void convert(const convert_t *job) {
    const int32_t *strides = job->strides;
    const uint8_t *chosen = job->at.tables.bytes;
    uint8_t *to = job->at.target.bytes;
    for (int32_t i = 0; i < job->shape[0]; i++) {
        for (int32_t j = 0; j < job->shape[1]; j++) {
            const uint8_t *plane = job->at.source.bytes + (i * strides[0] + j * strides[1]);
            for (int32_t k = 0; k < job->shape[2]; k++) {
                int32_t row = chosen ? (int32_t)load32(chosen + 4 * k) : k;
                to = convert_row(job, plane + row * strides[2], to);
            }
        }
    }
}

// ---- Scanning

typedef struct {
    header_t at;
    int32_t dtype, limit, sign;
    int32_t rising;  // each hit becomes the limit, so the last one is the peak
    int32_t capacity, next_row, rows, columns, row_stride, column_stride;
} scan_t;

// An integer that sorts as the element does. NaN sorts below everything.
INLINE int32_t sort_key(const uint8_t *at, int32_t dtype, int32_t sign) {
    int32_t value = load_element(at, dtype);
    if (dtype != 'f') return sign * value;
    int32_t size = value & 0x7FFFFFFF;
    return size > 0x7F800000 ? INT32_MIN : sign * (value < 0 ? -size : size);
}

// Lists the rows that have an element above the limit, until the list is full.
APART int32_t scan(scan_t *job) {
    int32_t found = 0, row = job->next_row;
    for (; row < job->rows && found < job->capacity; row++) {
        const uint8_t *elements = job->at.source.bytes + row * job->row_stride;
        int32_t best = INT32_MIN;
        for (int32_t column = 0; column < job->columns; column++) {
            int32_t key = sort_key(elements + column * job->column_stride, job->dtype, job->sign);
            if (key > best) best = key;
        }
        if (best > job->limit) {
            ((any32_t *)job->at.target.bytes)[found++].value = (uint32_t)row;
            if (job->rising) job->limit = best;
        }
    }
    job->next_row = row;
    return found;
}

enum { RESAMPLE, CONVERT, SCAN };

int32_t imaging_entry(void *block) {
    uint32_t job = ((const header_t *)block)->job;
    if (job == SCAN) return scan(block);
    if (job == RESAMPLE) resample(block);
    else convert(block);
    return 0;
}
