// Stretches a picture over a tensor, bilinearly and in its own format, as OpenMV does.
#include "imaging.h"

enum { STRIP = 64 };  // columns done together, so that their taps are worked out only once

// The two source pixels that an output pixel blends on one axis, and the second one's weight.
typedef struct {
    uint16_t first, second, weight;  // of 65536
} Taps;

typedef struct {
    const uint8_t *upper, *lower;
    uint32_t weight;
} TwoRows;

static APART void find_taps(Taps *taps, const Sampling *axis, int32_t output, int32_t blend) {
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

INLINE uint32_t mix8(uint32_t a, uint32_t b, uint32_t t) {
    return (a * 256 + (b - a) * t + 128) >> 8;
}

// To red | green << 8 | blue << 16, with each channel's high bits repeated.
INLINE uint32_t widen(uint32_t spread) {
    uint32_t red = spread >> 11 & 31, green = spread >> 21, blue = spread & 31;
    return (red * 33 >> 2) | (green * 65 >> 4) << 8 | (blue * 33 >> 2) << 16;
}

INLINE uint32_t blend8(const TwoRows *rows, int32_t left, int32_t right, uint32_t weight) {
    uint32_t t = rows->weight >> 8;
    return mix8(mix8(rows->upper[left], rows->lower[left], t),
                mix8(rows->upper[right], rows->lower[right], t), weight >> 8);
}

// Two pixels are Y0 U Y1 V, in the full range of JPEG. The factors are in 256ths.
INLINE uint32_t blend_yuv(const TwoRows *rows, int32_t left, int32_t right, uint32_t weight,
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

INLINE uint32_t blend_pixel(const TwoRows *rows, int32_t left, int32_t right, uint32_t weight,
                            int format, int32_t channels) {
    if (format == RGB565 || format == RGB565_BE) {
        int swapped = format == RGB565_BE;
        uint32_t t = rows->weight >> 11;
        uint32_t a =
            mix565(spread565(rows->upper, left, swapped), spread565(rows->lower, left, swapped), t);
        uint32_t b = mix565(spread565(rows->upper, right, swapped),
                            spread565(rows->lower, right, swapped), t);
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

INLINE void blend_run(TwoRows rows, const Taps *taps, uint32_t *pixels, int32_t count, int format,
                      int32_t channels) {
    for (uint32_t *end = pixels + count; pixels < end; taps++)
        *pixels++ = blend_pixel(&rows, taps->first, taps->second, taps->weight, format, channels);
}

static APART void blend_strip(const Resample *job, const TwoRows *rows, const Taps *taps,
                              uint32_t *pixels, int32_t count) {
    // The cameras' own format gets a loop to itself.
    if (job->format == RGB565) blend_run(*rows, taps, pixels, count, RGB565, 0);
    else blend_run(*rows, taps, pixels, count, job->format, job->channels);
}

INLINE void put(uint8_t *to, const uint8_t *table, uint32_t value, int32_t itemsize) {
    if (itemsize == 1) *to = table[value];
    else store32(to, load32(table + 4 * value));
}

INLINE void write_run(const Resample *job, const uint32_t *pixels, int32_t count, uint8_t *to,
                      int32_t itemsize, int32_t channels) {
    const int32_t step = job->pixel_step, plane = job->channel_step;
    const uint8_t *reds = job->tables.bytes, *greens = reds + job->table_stride;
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

static APART void write_strip(const Resample *job, const uint32_t *pixels, int32_t count,
                              uint8_t *to) {
    if (job->itemsize == 1 && job->channels == 3) write_run(job, pixels, count, to, 1, 3);
    else write_run(job, pixels, count, to, job->itemsize, job->channels);
}

void resample(const Resample *job) {
    const uint8_t *source = job->source.bytes;
    Taps across[STRIP], down;
    uint32_t pixels[STRIP];
    for (int32_t x = 0; x < job->width; x += STRIP) {
        int32_t count = job->width - x < STRIP ? job->width - x : STRIP;
        for (int32_t i = 0; i < count; i++) find_taps(&across[i], &job->x, x + i, job->blend);
        for (int32_t y = 0; y < job->height; y++) {
            find_taps(&down, &job->y, y, job->blend);
            TwoRows rows = {source + down.first * job->stride, source + down.second * job->stride,
                            down.weight};
            blend_strip(job, &rows, across, pixels, count);
            write_strip(job, pixels, count,
                        job->target.bytes + (y * job->row_step + x * job->pixel_step));
        }
    }
}
