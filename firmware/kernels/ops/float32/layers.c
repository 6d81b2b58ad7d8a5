// The layers with weights.
//
// Each output is summed where it lies, one tap of the window after another. That is the
// reference's order, and it lets a few weights be widened once for all the pixels of a call.
#include "float32.h"

// A tile is so many pixels by so many output channels, for so many input channels at most.
enum { PIXELS = 4, LANES = 4, DEPTH = 32 };

// Along one axis, the pairs of an input and an output that a tap joins.
typedef struct {
    int32_t count, in, in_step, out, out_step;
} Pairs;

// A layer, and the tap that it has come to. `across` counts in floats, and `down` in rows.
typedef struct {
    Rows in, out;
    Stored weights;
    Pairs down, across;
} Layer;

// The least i >= 0 for which i * stride >= length.
static int32_t strides_to(int32_t length, int32_t stride) {
    return length <= 0 ? 0 : stride == 1 ? length : (length + stride - 1) / stride;
}

// Outputs from `first` to `end` take the inputs at output * stride + offset. In a transposed
// convolution it is the other way about.
static void pair(Pairs *pairs, bool is_transposed, int32_t first, int32_t end, int32_t in_length,
                 int32_t stride, int32_t offset) {
    if (is_transposed) {
        int32_t in = strides_to(first - offset, stride);
        int32_t count = min32(in_length, strides_to(end - offset, stride)) - in;
        *pairs = (Pairs){count, in, 1, in * stride + offset, count > 1 ? stride : 0};
    } else {
        int32_t out = max32(first, strides_to(-offset, stride));
        int32_t count = min32(end, strides_to(in_length - offset, stride)) - out;
        *pairs = (Pairs){count, out * stride + offset, count > 1 ? stride : 0, out, 1};
    }
}

INLINE const float *inputs(const Layer *layer, int32_t row) {
    const Pairs *down = &layer->down;
    return (const float *)row_at(&layer->in, down->in + row * down->in_step) + layer->across.in;
}

INLINE float *sums(const Layer *layer, int32_t row) {
    const Pairs *down = &layer->down;
    return (float *)row_at(&layer->out, down->out + row * down->out_step) + layer->across.out;
}

// Adds `depth` products to each sum of a tile, which stay in registers meanwhile.
INLINE void tile(int32_t pixels, int32_t lanes, float *y, int32_t y_step, const float *x,
                 int32_t x_step, const float *weights, int32_t depth) {
    float sum[PIXELS][LANES];
    const float *in[PIXELS];
    UNROLLED for (int32_t p = 0; p < pixels; p++) {
        in[p] = x + p * x_step;
        UNROLLED for (int32_t l = 0; l < lanes; l++) sum[p][l] = y[p * y_step + l];
    }
    do {
        UNROLLED for (int32_t p = 0; p < pixels; p++) {
            float input = *in[p]++;
            UNROLLED for (int32_t l = 0; l < lanes; l++) sum[p][l] += input * weights[l];
        }
        weights += LANES;
    } while (--depth);
    UNROLLED for (int32_t p = 0; p < pixels; p++) {
        UNROLLED for (int32_t l = 0; l < lanes; l++) y[p * y_step + l] = sum[p][l];
    }
}

NOINLINE void add_products(const Pairs *across, float *y, const float *x, const float *weights,
                           int32_t lanes, int32_t depth) {
    int32_t left = across->count, y_step = across->out_step, x_step = across->in_step;
#ifdef HAS_FPU
    if (lanes == LANES) {
        for (; left >= PIXELS; left -= PIXELS, y += PIXELS * y_step, x += PIXELS * x_step)
            tile(PIXELS, LANES, y, y_step, x, x_step, weights, depth);
        for (; left; left--, y += y_step, x += x_step) tile(1, LANES, y, 0, x, 0, weights, depth);
    }
#endif
    for (; left; left--, y += y_step, x += x_step)
        for (int32_t l = 0; l < lanes; l++) tile(1, 1, y + l, 0, x, 0, weights + l, depth);
}

// The weights are (output channel, tap, input channel of its group).
static void add_dense_tap(const Layer *layer, const LayerStep *p, int32_t tap) {
    int32_t depth = p->window.in_channels / p->groups, group_size = p->out_channels / p->groups;
    int32_t taps = p->window.height * p->window.width;
    float weights[DEPTH * LANES];
    for (int32_t group = 0, channel = 0; group < p->groups; group++)
        for (int32_t end = channel + group_size, lanes; channel < end; channel += lanes) {
            lanes = min32(LANES, end - channel);
            for (int32_t first = 0; first < depth; first += DEPTH) {
                int32_t count = min32(DEPTH, depth - first), at = (channel * taps + tap) * depth;
                for (int32_t l = 0; l < lanes; l++)
                    widen(weights + l, LANES, &layer->weights, at + l * taps * depth + first, count);
                for (int32_t row = 0; row < layer->down.count; row++)
                    add_products(&layer->across, sums(layer, row) + channel,
                                 inputs(layer, row) + group * depth + first, weights, lanes, count);
            }
        }
}

// The weights are (tap, output channel). Each input channel makes `multiplier` of those in a row.
static void add_depthwise_tap(const Layer *layer, const LayerStep *p, int32_t tap) {
    const Pairs across = layer->across;
    int32_t channels = p->out_channels, multiplier = channels / p->groups;
    float room[DEPTH * LANES];
    for (int32_t first = 0; first < channels; first += DEPTH * LANES) {
        int32_t count = min32(DEPTH * LANES, channels - first);
        const float *weights = floats_of(&layer->weights, tap * channels + first, count, room);
        for (int32_t row = 0; row < layer->down.count; row++) {
            float *y = sums(layer, row) + first;
            const float *x = inputs(layer, row);
            for (int32_t left = across.count; left--; y += across.out_step, x += across.in_step)
                if (multiplier == 1) {
                    UNROLLED for (int32_t c = 0; c < count; c++) y[c] += x[first + c] * weights[c];
                } else {
                    for (int32_t c = 0; c < count; c++)
                        y[c] += x[(uint32_t)(first + c) / multiplier] * weights[c];
                }
        }
    }
}

NOINLINE void finish_row(const Job *job, const LayerStep *p, float *y) {
    Stored bias = {data_of(job, p->bias), NULL, {.itemsize = (int16_t)p->bias_itemsize}};
    int32_t width = p->window.out_width, channels = p->out_channels, step = p->out_step;
    float room[DEPTH];
    for (int32_t first = 0; bias.data && first < channels; first += DEPTH) {
        int32_t count = min32(DEPTH, channels - first);
        const float *biases = floats_of(&bias, first, count, room);
        for (int32_t x = 0; x < width; x++)
            for (int32_t c = 0; c < count; c++) y[x * step + first + c] += biases[c];
    }
    if (channels == step) channels *= width, width = 1;
    for (int32_t x = 0; x < width; x++) limit(p->limits, y + x * step, channels);
}

NOINLINE void run_layer(const Job *job, const LayerStep *p) {
    const Window *w = &p->window;
    bool is_transposed = p->step.kind == TRANSPOSE_CONV;
    Layer layer = {.weights = {data_of(job, p->weights), data_of(job, p->scales), p->encoding}};
    find_rows(&layer.in, job, &p->x, 0);
    find_rows(&layer.out, job, &p->y, 0);
    for (int32_t row = job->first; row < job->end; row++) {
        float *y = row_of(job, &p->y, row);
        for (int32_t x = 0; x < w->out_width; x++)
            memset(y + x * p->out_step, 0, sizeof(float) * p->out_channels);
    }
    // The reference scatters a transposed convolution, so that an output meets the last tap first.
    for (int32_t i = 0, taps = w->height * w->width; i < taps; i++) {
        int32_t tap = is_transposed ? taps - 1 - i : i, tap_y = tap / w->width;
        Pairs *across = &layer.across;
        pair(&layer.down, is_transposed, job->first, job->end, w->in_height, w->stride_y,
             tap_y * w->dilation_y - w->pad_top);
        pair(across, is_transposed, 0, w->out_width, w->in_width, w->stride_x,
             (tap - tap_y * w->width) * w->dilation_x - w->pad_left);
        if (layer.down.count <= 0 || across->count <= 0) continue;
        across->in *= w->in_channels, across->in_step *= w->in_channels;
        across->out *= p->out_step, across->out_step *= p->out_step;
        if (p->step.kind == DEPTHWISE) add_depthwise_tap(&layer, p, tap);
        else add_dense_tap(&layer, p, tap);
    }
    for (int32_t row = job->first; row < job->end; row++)
        finish_row(job, p, row_of(job, &p->y, row));
}

void run_conv(const Job *job, const ConvStep *p) { run_layer(job, p); }
void run_depthwise(const Job *job, const DepthwiseStep *p) { run_layer(job, p); }
void run_transpose_conv(const Job *job, const TransposeConvStep *p) { run_layer(job, p); }
