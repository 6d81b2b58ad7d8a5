// Stretches a picture over a tensor, bilinearly and in its own format, as OpenMV does.
#include "lanes.h"

enum { STRIP = 64 };  // columns done together, so that their taps are worked out only once
enum { STRETCH = 80 };  // rows of a strip in one call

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
INLINE Lanes spread565(const uint8_t *row, Lanes x, int swapped) {
    Lanes pixel = halves_at(row, 2 * x);
    if (swapped) pixel = (pixel >> 8 | pixel << 8) & 0xFFFF;
    return (pixel | pixel << 16) & 0x07E0F81F;
}

INLINE Lanes mix565(Lanes a, Lanes b, Lanes t) {
    return (a * 32 + (b - a) * t + 0x02008010) >> 5 & 0x07E0F81F;
}

INLINE Lanes mix8(Lanes a, Lanes b, Lanes t) { return (a * 256 + (b - a) * t + 128) >> 8; }

// To red | green << 8 | blue << 16, with each channel's high bits repeated.
INLINE Lanes widen(Lanes spread) {
    Lanes red = spread >> 11 & 31, green = spread >> 21, blue = spread & 31;
    return (red * 33 >> 2) | (green * 65 >> 4) << 8 | (blue * 33 >> 2) << 16;
}

INLINE Lanes blend8(const TwoRows *rows, Lanes left, Lanes right, Lanes weight) {
    Lanes t = in_every_lane(rows->weight >> 8);
    return mix8(mix8(bytes_at(rows->upper, left), bytes_at(rows->lower, left), t),
                mix8(bytes_at(rows->upper, right), bytes_at(rows->lower, right), t), weight >> 8);
}

// Two pixels are Y0 U Y1 V, in the full range of JPEG. The factors are in 256ths.
INLINE Lanes blend_yuv(const TwoRows *rows, Lanes left, Lanes right, Lanes weight,
                       int32_t channels) {
    SignedLanes y = (SignedLanes)blend8(rows, 2 * left, 2 * right, weight);
    if (channels == 1) return (Lanes)y * 0x010101;
    Lanes left_pair = 4 * (left >> 1), right_pair = 4 * (right >> 1);
    SignedLanes u = (SignedLanes)blend8(rows, left_pair + 1, right_pair + 1, weight) - 128;
    SignedLanes v = (SignedLanes)blend8(rows, left_pair + 3, right_pair + 3, weight) - 128;
    Lanes red = within_a_byte(y + ((359 * v + 128) >> 8));
    Lanes green = within_a_byte(y + ((-88 * u - 183 * v + 128) >> 8));
    Lanes blue = within_a_byte(y + ((454 * u + 128) >> 8));
    return red | green << 8 | blue << 16;
}

INLINE Lanes blend_pixel(const TwoRows *rows, Lanes left, Lanes right, Lanes weight, int format,
                         int32_t channels) {
    if (format == RGB565 || format == RGB565_BE) {
        int swapped = format == RGB565_BE;
        Lanes t = in_every_lane(rows->weight >> 11);
        Lanes a =
            mix565(spread565(rows->upper, left, swapped), spread565(rows->lower, left, swapped), t);
        Lanes b = mix565(spread565(rows->upper, right, swapped),
                         spread565(rows->lower, right, swapped), t);
        return widen(mix565(a, b, weight >> 11));
    }
    if (format == GRAYSCALE) {
        Lanes grey = blend8(rows, left, right, weight);
        // A colour model sees grey by way of RGB565, as on OpenMV.
        return channels == 1 ? grey * 0x010101 : widen((grey >> 3) * 0x801 | (grey >> 2) << 21);
    }
    if (format == YUV422) return blend_yuv(rows, left, right, weight, channels);
    Lanes pixel = {0};
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t channel = format == RGB888 ? 2 - i : i;
        pixel = pixel << 8 | blend8(rows, 3 * left + channel, 3 * right + channel, weight);
    }
    return pixel;
}

INLINE void blend_run(TwoRows rows, const Taps *taps, Lanes *pixels, int32_t count, int format,
                      int32_t channels) {
    for (const Taps *end = taps + count; taps < end; taps += LANE_COUNT)
        *pixels++ = blend_pixel(&rows, fields_at(&taps->first, sizeof *taps),
                                fields_at(&taps->second, sizeof *taps),
                                fields_at(&taps->weight, sizeof *taps), format, channels);
}

static APART void blend_strip(const Resample *job, const TwoRows *rows, const Taps *taps,
                              Lanes *pixels, int32_t count) {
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
    int32_t i = 0;
#ifdef __ARM_FEATURE_MVE
    for (; itemsize == 1 && channels == 3 && i + LANE_COUNT <= count; i += LANE_COUNT) {
        Lanes four = vldrwq_u32(pixels + i), places = vidupq_n_u32(i, 1) * (uint32_t)step;
        vstrbq_scatter_offset_u32(to, places, bytes_at(reds, four & 255));
        vstrbq_scatter_offset_u32(to + plane, places, bytes_at(greens, four >> 8 & 255));
        vstrbq_scatter_offset_u32(to + 2 * plane, places, bytes_at(blues, four >> 16));
    }
#endif
    for (; i < count; i++) {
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

int32_t resample(Resample *job) {
    int32_t left = STRETCH;
    const uint8_t *source = job->source.bytes;
    Taps across[STRIP], down;
    Lanes pixels[STRIP / LANE_COUNT];
    for (int32_t x = job->column; x < job->width; x += STRIP, job->row = 0) {
        int32_t count = job->width - x < STRIP ? job->width - x : STRIP;
        // Lanes past the last column repeat it.
        for (int32_t i = 0; i < count || i % LANE_COUNT; i++)
            find_taps(&across[i], &job->x, x + min32(i, count - 1), job->blend);
        for (int32_t y = job->row; y < job->height; y++) {
            if (!left--) {
                job->column = x, job->row = y;
                return 1;
            }
            find_taps(&down, &job->y, y, job->blend);
            TwoRows rows = {source + down.first * job->stride, source + down.second * job->stride,
                            down.weight};
            blend_strip(job, &rows, across, pixels, count);
            write_strip(job, (const uint32_t *)pixels, count,
                        job->target.bytes + (y * job->row_step + x * job->pixel_step));
        }
    }
    return 0;
}
