// MAX_POOL_2D, AVERAGE_POOL_2D and MEAN.
#include "int8.h"

enum { CACHED_PIXELS = 16 };  // each channel goes over them all, so they should stay in a cache

// The part of a window that lies on the input. It is never empty.
typedef struct {
    int32_t top, bottom, left, columns;
} Patch;

void larger_of(int8_t *out, const int8_t *a, const int8_t *b, int32_t count) {
#if defined(__ARM_FEATURE_MVE)
    for (; count > 0; count -= 16, out += 16, a += 16, b += 16) {
        mve_pred16_t wanted = vctp8q(count);
        vstrbq_p_s8(out, vmaxq_s8(vldrbq_z_s8(a, wanted), vldrbq_z_s8(b, wanted)), wanted);
    }
#elif defined(__ARM_FEATURE_DSP)
    for (; count >= 4; count -= 4, out += 4, a += 4, b += 4) {
        int32_t four;
        __asm__("ssub8 %0, %1, %2\n sel %0, %1, %2" : "=&r"(four) : "r"(load32(a)), "r"(load32(b)));
        __builtin_memcpy(out, &four, 4);
    }
#endif
    for (; count > 0; count--) *out++ = (int8_t)max32(*a++, *b++);
}

// Adds up `pixels` that follow each other, channel by channel.
NOINLINE void add_pixels(int32_t *sums, const int8_t *in, int32_t channels, int32_t pixels) {
    int32_t c = 0;
#ifdef __ARM_FEATURE_MVE
    for (; c + 4 <= channels; c += 4) {
        int32x4_t sum = vldrwq_s32(sums + c);
        for (int32_t i = 0; i < pixels; i++) sum += vldrbq_s32(in + i * channels + c);
        vstrwq_s32(sums + c, sum);
    }
#endif
    for (; c < channels; c++) {
        int32_t sum = sums[c];
        for (int32_t i = 0; i < pixels; i++) sum += in[i * channels + c];
        sums[c] = sum;
    }
}

static void largest(const Rows *rows, Patch patch, Limits limits, int8_t *out) {
    int32_t channels = rows->step;
    const int8_t *best = NULL;
    for (int32_t y = patch.top; y < patch.bottom; y++) {
        const int8_t *in = row_at(rows, y) + patch.left * channels;
        for (int32_t x = 0; x < patch.columns; x++, in += channels) {
            if (best) larger_of(out, best, in, channels);
            best = best ? out : in;
        }
    }
    if (best != out) memcpy(out, best, channels);
    limit(limits, out, channels);
}

static void average(const Rows *rows, Patch patch, Limits limits, int32_t *sums, int8_t *out) {
    int32_t channels = rows->step, count = (patch.bottom - patch.top) * patch.columns;
    memset(sums, 0, 4 * channels);
    for (int32_t y = patch.top; y < patch.bottom; y++)
        add_pixels(sums, row_at(rows, y) + patch.left * channels, channels, patch.columns);
    for (int32_t c = 0; c < channels; c++) {
        int32_t half = sums[c] > 0 ? count / 2 : -(count / 2);
        out[c] = limited(limits, (sums[c] + half) / count, 0);
    }
}

// Only an average has scratch space.
NOINLINE void pool(const Job *job, const PoolStep *p, int32_t *sums) {
    const Window *w = &p->window;
    Rows in;
    find_rows(&in, job, &p->x, w->in_channels);
    for (int32_t y = job->first; y < job->end; y++) {
        int8_t *out = row_of(job, &p->y, y);
        int32_t top = y * w->stride_y - w->pad_top;
        Patch patch = {max32(top, 0), min32(top + w->height, w->in_height), 0, 0};
        for (int32_t x = 0; x < w->out_width; x++, out += w->in_channels) {
            int32_t left = x * w->stride_x - w->pad_left;
            patch.left = max32(left, 0);
            patch.columns = min32(left + w->width, w->in_width) - patch.left;
            if (sums) average(&in, patch, p->limits, sums, out);
            else largest(&in, patch, p->limits, out);
        }
    }
}

void run_max_pool(const Job *job, const MaxPoolStep *p) { pool(job, p, NULL); }

void run_average_pool(const Job *job, const AveragePoolStep *p) {
    pool(job, p, data_of(job, p->scratch));
}

SMALL void run_mean(const Job *job, const MeanStep *p) {
    const int8_t *in = row_of(job, &p->x, job->first);
    int8_t *out = row_of(job, &p->y, job->first);
    int32_t *sums = data_of(job, p->scratch), inner = p->inner;
    for (int32_t row = job->first; row < job->end; row++) {
        memset(sums, 0, 4 * inner);
        for (int32_t n = 0, pixels; n < p->count; n += pixels, in += pixels * inner)
            add_pixels(sums, in, inner, pixels = min32(p->count - n, CACHED_PIXELS));
        for (int32_t i = 0; i < inner; i++) {
            int32_t sum = sums[i] - p->count * p->in_zero_point;
            *out++ = limited(NO_LIMITS, times(sum, p->factor), p->out_zero_point);
        }
    }
}
