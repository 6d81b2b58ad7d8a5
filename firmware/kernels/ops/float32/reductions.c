// The pools, MEAN and SOFTMAX.
#include "float32.h"

NOINLINE void fill(float *y, int32_t count, float value) {
    while (count--) *y++ = value;
}

// Each of these two goes over `count` runs of `inner` floats.
NOINLINE void add_up(float *y, const float *x, int32_t count, int32_t inner) {
    for (; count--; x += inner) add_to(y, x, inner);
}

NOINLINE void keep_largest(float *y, const float *x, int32_t count, int32_t inner) {
    for (; count--; x += inner)
        for (int32_t i = 0; i < inner; i++) y[i] = larger(y[i], x[i]);
}

NOINLINE void divide(float *y, int32_t count, float divisor) {
    while (count--) *y++ /= divisor;
}

NOINLINE void pool(const Job *job, const PoolStep *p) {
    const Window *w = &p->window;
    bool averages = p->step.kind == AVERAGE_POOL;
    int32_t channels = w->in_channels, size = w->out_width * channels;
    Rows in;
    find_rows(&in, job, &p->x, 0);
    for (int32_t row = job->first; row < job->end; row++) {
        float *out = row_of(job, &p->y, row), *y = out;
        int32_t above = row * w->stride_y - w->pad_top;
        int32_t top = max32(above, 0), bottom = min32(above + w->height, w->in_height);
        fill(out, size, averages ? 0 : -LARGEST_FLOAT);
        for (int32_t before = -w->pad_left; y < out + size; before += w->stride_x, y += channels) {
            int32_t left = max32(before, 0), columns = min32(before + w->width, w->in_width) - left;
            for (int32_t each = top; each < bottom; each++) {
                const float *x = (const float *)row_at(&in, each) + left * channels;
                if (averages) add_up(y, x, columns, channels);
                else keep_largest(y, x, columns, channels);
            }
            if (averages) divide(y, channels, (float)((bottom - top) * columns));
        }
        limit(p->limits, out, size);
    }
}

void run_max_pool(const Job *job, const MaxPoolStep *p) { pool(job, p); }
void run_average_pool(const Job *job, const AveragePoolStep *p) { pool(job, p); }

void run_mean(const Job *job, const MeanStep *p) {
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = row_of(job, &p->y, row);
        fill(y, p->inner, 0);
        add_up(y, row_of(job, &p->x, row), p->count, p->inner);
        divide(y, p->inner, (float)p->count);
    }
}

void run_softmax(const Job *job, const SoftmaxStep *p) {
    for (int32_t row = job->first; row < job->end; row++) {
        const float *x = row_of(job, &p->x, row);
        float *y = row_of(job, &p->y, row), largest = -LARGEST_FLOAT, sum = 0;
        keep_largest(&largest, x, p->depth, 1);
        for (int32_t i = 0; i < p->depth; i++) sum += y[i] = exp_of((x[i] - largest) * p->beta);
        divide(y, p->depth, sum);
    }
}
