// The steps that add up many floats. They do so in the reference's order.
#include "maths.h"

void run_total(const Job *job, const TotalStep *p) {
    bool adds = p->operation == OP_SUM;
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        float *y = row_of(job, &p->y, row);
        for (int32_t i = 0; i < p->inner; i++) y[i] = adds ? 0 : 1;
        for (int32_t n = 0; n < p->count; n++)
            for (int32_t i = 0; i < p->inner; i++, x += 4)
                y[i] = adds ? y[i] + float_at(x) : y[i] * float_at(x);
    }
}

void run_running_sum(const Job *job, const RunningSumStep *p) {
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        float *y = row_of(job, &p->y, row);
        for (int32_t i = 0; i < p->inner; i++) {
            float sum = 0;
            for (int32_t n = 0; n < p->count; n++) {
                int32_t at = (p->is_reversed ? p->count - 1 - n : n) * p->inner + i;
                float before = sum;
                sum += float_at(x + 4 * at);
                y[at] = p->is_exclusive ? before : sum;
            }
        }
    }
}

void run_normalize(const Job *job, const NormalizeStep *p) {
    const float shortest = 1e-6f;
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = memcpy(row_of(job, &p->y, row), row_of(job, &p->x, row), 4 * p->depth);
        float squares = 0;
        for (int32_t i = 0; i < p->depth; i++) squares += y[i] * y[i];
        float length = square_root(squares);
        if (length < shortest) length = shortest;
        for (int32_t i = 0; i < p->depth; i++) y[i] /= length;
    }
}

void run_log_softmax(const Job *job, const LogSoftmaxStep *p) {
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = memcpy(row_of(job, &p->y, row), row_of(job, &p->x, row), 4 * p->depth);
        float largest = -LARGEST_FLOAT, sum = 0;
        for (int32_t i = 0; i < p->depth; i++) largest = y[i] > largest ? y[i] : largest;
        for (int32_t i = 0; i < p->depth; i++) sum += exp_of(y[i] -= largest);
        float log_of_sum = log_of(sum);
        for (int32_t i = 0; i < p->depth; i++) y[i] -= log_of_sum;
    }
}

void run_matrix_product(const Job *job, const MatrixProductStep *p) {
    int32_t a_step = p->a_step, b_step = p->b_step;
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *a = data_of(job, p->a), *b = data_of(job, p->b);
        float *y = row_of(job, &p->y, row);
        locate(&a, &b, p->axes, p->rank, row);
        for (int32_t column = 0; column < p->width; column++, b += p->b_column_step) {
            float sum = 0;
            for (int32_t i = 0; i < p->depth; i++)
                sum += float_at(a + i * a_step) * float_at(b + i * b_step);
            y[column] = sum;
        }
    }
}

void run_local_response(const Job *job, const LocalResponseStep *p) {
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        float *y = row_of(job, &p->y, row);
        for (int32_t i = 0; i < p->depth; i++) {
            float squares = 0;
            for (int32_t n = max32(i - p->radius, 0); n <= min32(i + p->radius, p->depth - 1); n++)
                squares += float_at(x + 4 * n) * float_at(x + 4 * n);
            y[i] = float_at(x + 4 * i) * power(p->bias + p->alpha * squares, -p->beta);
        }
    }
}

// The number of the input's position under a tap of an output's window, or -1 in the padding.
static int32_t position_under(const Conv3dStep *p, int32_t output, int32_t tap) {
    const Slide *slides[] = {&p->across, &p->down, &p->deep};
    int32_t position = 0, step = 1;
    for (int i = 0; i < 3; i++) {
        const Slide *s = slides[i];
        int32_t at = output % s->out_length * s->stride + tap % s->size * s->dilation - s->padding;
        if (at < 0 || at >= s->in_length) return -1;
        position += at * step, step *= s->in_length;
        output /= s->out_length, tap /= s->size;
    }
    return position + output * step;
}

// The weights have the output's channels last.
void run_conv3d(const Job *job, const Conv3dStep *p) {
    const int8_t *x = data_of(job, p->x), *bias = data_of(job, p->bias);
    int32_t taps = p->deep.size * p->down.size * p->across.size, count = p->out_channels;
    Bounds bounds = bounds_of(p->limits);
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = memset(row_of(job, &p->y, row), 0, 4 * count);
        for (int32_t tap = 0; tap < taps; tap++) {
            int32_t position = position_under(p, row, tap);
            if (position < 0) continue;
            const int8_t *w = (int8_t *)data_of(job, p->weights) + 4 * tap * p->in_channels * count;
            for (int32_t channel = 0; channel < p->in_channels; channel++) {
                float value = float_at(x + 4 * (position * p->in_channels + channel));
                for (int32_t i = 0; i < count; i++, w += 4) y[i] += value * float_at(w);
            }
        }
        for (int32_t i = 0; i < count; i++)
            y[i] = within(bias ? y[i] + float_at(bias + 4 * i) : y[i], bounds.low, bounds.high);
    }
}
