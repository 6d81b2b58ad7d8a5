// RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR.
#include "int8.h"

// The reference finds that place as a float, so it is rounded to 24 bits first.
static int32_t nearest(const Side *side, int32_t i) {
    uint64_t at = (uint64_t)(uint32_t)(2 * i + side->centres) * (uint32_t)side->step;
    uint32_t unit = 1;
    for (uint32_t excess = (uint32_t)(at >> 24); excess; excess >>= 1) unit <<= 1;
    if (unit > 1) at = (at + unit / 2 - !(at & unit)) & -(uint64_t)unit;
    int32_t halves = (int32_t)(at >> side->bits);
    return min32((halves + side->corners) >> 1, side->in_length - 1);
}

typedef struct {
    int32_t before, after, weight;  // the weight of `after`, in 1024ths
} Neighbours;

#define MIXED(a, b, neighbours) ((a) * 1024 + ((b) - (a)) * (neighbours).weight)

static Neighbours neighbours(const Side *side, int32_t i) {
    int32_t start = side->centres ? side->step / 2 - 512 : 0;
    int32_t at = clamp(i * side->step + start, 0, (side->in_length - 1) << 10);
    return (Neighbours){at >> 10, (at + 1023) >> 10, at & 1023};
}

static void bilinear_row(const Job *job, const ResizeStep *p, int32_t y, int8_t *out) {
    Neighbours rows = neighbours(&p->down, y);
    const int8_t *above = row_of(job, &p->x, rows.before), *below = row_of(job, &p->x, rows.after);
    for (int32_t x = 0, channels = p->channels; x < p->out_width; x++) {
        Neighbours columns = neighbours(&p->across, x);
        int32_t left = columns.before * channels, right = columns.after * channels;
        int32_t end = left + channels;
#ifdef __ARM_FEATURE_MVE
        for (; left + 4 <= end; left += 4, right += 4, out += 4) {
            int32x4_t upper = MIXED(vldrbq_s32(above + left), vldrbq_s32(above + right), columns);
            int32x4_t lower = MIXED(vldrbq_s32(below + left), vldrbq_s32(below + right), columns);
            int32x4_t sum = MIXED(upper, lower, rows);
            vstrbq_s32(out, SHIFTED_RIGHT(sum, -20));
        }
#endif
        for (; left < end; left++, right++) {
            int32_t upper = MIXED(above[left], above[right], columns);
            int32_t lower = MIXED(below[left], below[right], columns);
            int32_t sum = MIXED(upper, lower, rows);
            *out++ = (int8_t)((sum + (1 << 19) - (sum < 0)) >> 20);
        }
    }
}

void run_resize_bilinear(const Job *job, const ResizeBilinearStep *p) {
    for (int32_t y = job->first; y < job->end; y++) bilinear_row(job, p, y, row_of(job, &p->y, y));
}

void run_resize_nearest(const Job *job, const ResizeNearestStep *p) {
    for (int32_t y = job->first; y < job->end; y++) {
        int8_t *out = row_of(job, &p->y, y);
        const int8_t *in = row_of(job, &p->x, nearest(&p->down, y));
        for (int32_t x = 0; x < p->out_width; x++, out += p->channels)
            memcpy(out, in + nearest(&p->across, x) * p->channels, p->channels);
    }
}
