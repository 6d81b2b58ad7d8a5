// RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR.
#include "float32.h"

NOINLINE float place_of(const Side *side, int32_t i) {
    return ((float)i + (side->centres ? 0.5f : 0)) * side->step;
}

// Between corners the reference rounds, with halves up, and otherwise it takes the floor.
static int32_t nearest(const Side *side, int32_t i) {
    int32_t halves = (int32_t)(2 * place_of(side, i));
    return min32((halves + side->corners) >> 1, side->in_length - 1);
}

void run_resize_nearest(const Job *job, const ResizeNearestStep *p) {
    int32_t channels = p->channels;
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = row_of(job, &p->y, row);
        const float *x = row_of(job, &p->x, nearest(&p->down, row));
        for (int32_t i = 0; i < p->out_width; i++, y += channels)
            memcpy(y, x + nearest(&p->across, i) * channels, sizeof(float) * channels);
    }
}

typedef struct {
    int32_t before, after;
    float before_weight, after_weight;
} Neighbours;

// Before the first centre, both are the first pixel, and one weight is negative.
NOINLINE void find_neighbours(Neighbours *found, const Side *side, int32_t i) {
    float at = place_of(side, i) - (side->centres ? 0.5f : 0);
    int32_t last = side->in_length - 1, before = min32((int32_t)at, last);
    float weight = at - (float)before;
    *found = (Neighbours){before, min32(before + (weight > 0), last), 1 - weight, weight};
}

void run_resize_bilinear(const Job *job, const ResizeBilinearStep *p) {
    Neighbours rows, columns;
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = row_of(job, &p->y, row);
        find_neighbours(&rows, &p->down, row);
        const float *above = row_of(job, &p->x, rows.before);
        const float *below = row_of(job, &p->x, rows.after);
        for (int32_t i = 0; i < p->out_width; i++) {
            find_neighbours(&columns, &p->across, i);
            int32_t left = columns.before * p->channels, right = columns.after * p->channels;
            for (int32_t end = left + p->channels; left < end; left++, right++)
                *y++ = above[left] * rows.before_weight * columns.before_weight +
                       below[left] * rows.after_weight * columns.before_weight +
                       above[right] * rows.before_weight * columns.after_weight +
                       below[right] * rows.after_weight * columns.after_weight +
                       0;  // as the reference has it, which makes a negative zero positive
        }
    }
}
