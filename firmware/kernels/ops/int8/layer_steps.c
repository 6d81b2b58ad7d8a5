// The steps that hand their work to the kernels of layers.h, and the transposed convolution.
#include "int8.h"

// Each output gathers from the inputs that the reference scatters to it.
INLINE int32_t transposed_sum(const Conv *c, const int8_t *weights, int32_t y, int32_t x) {
    uint32_t sum = 0;
    uint32_t top = y + c->pad_top, left = x + c->pad_left;
    int32_t iy = top / c->stride_y, last_x = left / c->stride_x;
    for (int32_t ky = top - iy * c->stride_y; ky < c->kernel_height; ky += c->stride_y, iy--) {
        if (iy < 0 || iy >= c->in_height) continue;
        int32_t ix = last_x;
        for (int32_t kx = left - ix * c->stride_x; kx < c->kernel_width; kx += c->stride_x, ix--) {
            if (ix < 0 || ix >= c->in_width) continue;
            const int8_t *in = row_at(&c->in, iy) + ix * c->in_channels;
            const int8_t *tap = weights + (ky * c->kernel_width + kx) * c->in_channels;
            for (int32_t i = 0; i < c->in_channels; i++)
                sum += (in[i] - c->in_zero_point) * tap[i];
        }
    }
    return (int32_t)sum;
}

SMALL static void find_layer(Conv *c, const Job *job, const LayerStep *p) {
    const Window *w = &p->window;
    find_rows(&c->in, job, &p->x, w->in_channels);
    find_rows(&c->out, job, &p->y, p->out_step);
    c->in_height = w->in_height, c->in_width = w->in_width, c->in_channels = w->in_channels;
    c->out_width = w->out_width, c->out_channels = p->out_channels;
    c->kernel_height = w->height, c->kernel_width = w->width;
    c->stride_y = w->stride_y, c->stride_x = w->stride_x;
    c->dilation_y = w->dilation_y, c->dilation_x = w->dilation_x;
    c->pad_top = w->pad_top, c->pad_left = w->pad_left;
    c->groups = p->groups;
    c->in_zero_point = p->in_zero_point, c->out_zero_point = p->out_zero_point;
    c->weight_zero_point = p->weight_zero_point;
    c->slice = p->slice;
    c->rows_in_all = p->step.period ? 0 : p->step.rows;
    c->low = p->limits.low, c->high = p->limits.high;
    c->per_channel = p->factor_count > 1;
    c->weights = data_of(job, p->weights);
    c->bias = data_of(job, p->bias);
    c->multipliers = data_of(job, p->factors);
    c->shifts = (const int8_t *)(c->multipliers + p->factor_count);
    c->scratch = data_of(job, p->scratch);
}

void run_conv(const Job *job, const ConvStep *p) {
    Conv conv;
    find_layer(&conv, job, p);
    conv_rows(&conv, job->first, job->end);
}

void run_depthwise(const Job *job, const DepthwiseStep *p) {
    Conv conv;
    find_layer(&conv, job, p);
    depthwise_rows(&conv, job->first, job->end);
}

void run_transpose_conv(const Job *job, const TransposeConvStep *p) {
    Conv c;
    find_layer(&c, job, p);
    int32_t depth = c.kernel_height * c.kernel_width * c.in_channels;
    for (int32_t y = job->first; y < job->end; y++) {
        int8_t *out = row_at(&c.out, y);
        for (int32_t x = 0; x < c.out_width; x++)
            for (int32_t o = 0; o < c.out_channels; o++) {
                int32_t sum = transposed_sum(&c, c.weights + o * depth, y, x);
                *out++ = output_of(&c, o, wrapping_add(sum, bias_of(&c, o)));
            }
    }
}

SMALL void run_multipliers(const Job *job, const MultipliersStep *p) {
    int32_t *table = data_of(job, p->table);
    prepare_multipliers(table, (int8_t *)(table + p->count), p->count, p->in_scale, table,
                        p->out_scale);
}

static void find_add(Add *add, const Sum *sum, Limits limits) {
    _Static_assert(offsetof(Add, low) == offsetof(Sum, subtracts), "they begin alike");
    memcpy(add, sum, offsetof(Add, low));
    add->low = limits.low, add->high = limits.high;
    add->subtract = sum->subtracts;
}

SMALL void run_add_rows(const Job *job, const AddRowsStep *p) {
    Add add;
    find_add(&add, &p->sum, p->limits);
    Rows y, a, b;
    find_rows(&y, job, &p->y, p->channels);
    find_rows(&a, job, &p->a, p->channels);
    find_rows(&b, job, &p->b, p->b_channels);
    add_rows(&add, &a, &b, &y, p->width, p->channels, p->b_channels, job->first, job->end);
}

void run_add(const Job *job, const AddStep *p) {
    Add add;
    find_add(&add, &p->sum, p->limits);
    const Axis *axis = p->axes;
    Walk walk;
    for (start_walk(&walk, job, &p->y, 2, p->rank, axis); next_run(&walk);)
        for (int32_t i = 0; i < axis->length; i++)
            walk.y[i] = add_one(&add, walk.a[i * axis->a], walk.b[i * axis->b]);
}
