// The steps that hand their work to the kernels of layers.h, and the transposed convolution.
#include "steps.h"

typedef struct {
    Window window;
    int32_t out_channels;
    int32_t out_step;  // more than out_channels if the step makes only some of a layer's channels
    int32_t groups;
    int32_t in_zero_point, out_zero_point, weight_zero_point;
    int32_t factors;  // one, or one per channel; the table has the multipliers, then the shifts
} Convolution;

// Each output gathers from the inputs that the reference scatters to it.
static int32_t transposed_sum(const Conv *c, const int8_t *weights, int32_t y, int32_t x) {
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

static void transposed_rows(const Job *job, const Conv *c) {
    int32_t depth = c->kernel_height * c->kernel_width * c->in_channels;
    for (int32_t y = job->first; y < job->end; y++) {
        int8_t *out = row_at(&c->out, y);
        for (int32_t x = 0; x < c->out_width; x++)
            for (int32_t o = 0; o < c->out_channels; o++) {
                int32_t sum = transposed_sum(c, c->weights + o * depth, y, x);
                if (c->bias) sum = wrapping_add(sum, load32((const int8_t *)c->bias + 4 * o));
                int32_t at = c->per_channel ? o : 0;
                sum = rescale(sum, c->multipliers[at], c->shifts[at]);
                *out++ = limited(job->step, sum, c->out_zero_point);
            }
    }
}

// The inputs are the image, the weights, the table of factors and perhaps the bias.
void run_convolution(const Job *job) {
    const Convolution *p = job->parameters;
    const Window *w = &p->window;
    Conv conv = {
        .in = job->in[0],
        .out = job->out,
        .in_height = w->in_height,
        .in_width = w->in_width,
        .in_channels = w->in_channels,
        .out_width = w->out_width,
        .out_channels = p->out_channels,
        .kernel_height = w->height,
        .kernel_width = w->width,
        .stride_y = w->stride_y,
        .stride_x = w->stride_x,
        .dilation_y = w->dilation_y,
        .dilation_x = w->dilation_x,
        .pad_top = w->pad_top,
        .pad_left = w->pad_left,
        .groups = p->groups,
        .in_zero_point = p->in_zero_point,
        .out_zero_point = p->out_zero_point,
        .weight_zero_point = p->weight_zero_point,
        .low = job->step->low,
        .high = job->step->high,
        .per_channel = p->factors > 1,
        .weights = job->in[1].data,
        .multipliers = (const int32_t *)job->in[2].data,
        .shifts = job->in[2].data + 4 * p->factors,
        .bias = job->step->operand_count > 4 ? job->in[3].data : NULL,
        .scratch = job->scratch,
    };
    conv.in.step = w->in_channels;
    conv.out.step = p->out_step;
    if (job->step->kind == CONV) conv_rows(&conv, job->first, job->end);
    else if (job->step->kind == DEPTHWISE) depthwise_rows(&conv, job->first, job->end);
    else transposed_rows(job, &conv);
}

// The table holds the weights' scales, and is turned into factors where it lies.
void run_multipliers(const Job *job) {
    const struct {
        int32_t count;
        uint32_t in_scale, out_scale;
    } *p = job->parameters;
    int8_t *table = job->out.data;
    prepare_multipliers((int32_t *)table, table + 4 * p->count, p->count, p->in_scale, table,
                        p->out_scale);
}

void run_add_rows(const Job *job) {
    const struct {
        int32_t width, channels, b_channels;
        Add add;
    } *p = job->parameters;
    Add add = p->add;
    add.low = job->step->low;
    add.high = job->step->high;
    Rows out = job->out, a = job->in[0], b = job->in[1];
    out.step = a.step = p->channels;
    b.step = p->b_channels;
    add_rows(&add, &a, &b, &out, p->width, p->channels, p->b_channels, job->first, job->end);
}
