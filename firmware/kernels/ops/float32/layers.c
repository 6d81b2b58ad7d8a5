// The layers with weights.
//
// Each output is summed where it lies, one tap of the window after another. That is the
// reference's order, and it lets a few weights be widened once for all the pixels of a call.
#include "float32.h"

enum { PIXELS = 4, LANES = 4 };  // a tile is so many pixels by so many output channels
enum { ROOM = 128 };             // for widened weights, on the stack

// Along one axis, the pairs of an input and an output that a tap joins.
typedef struct {
    int32_t count, in, in_step, out, out_step;
} Pairs;

// A layer, and the tap that it has come to. `across` counts in floats, and `down` in rows.
typedef struct {
    Rows in, out;
    Stored weights;
    Pairs down, across;
    float *room;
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

INLINE float dot(float sum, const float *x, const float *weights, int32_t count) {
#ifdef HAS_FPU
    for (; count >= 4; count -= 4, x += 4, weights += 4) {
        UNROLLED for (int32_t i = 0; i < 4; i++) sum += x[i] * weights[i];
    }
#endif
    while (count--) sum += *x++ * *weights++;
    return sum;
}

// Adds to one channel's sums the products of `depth` inputs from `x_at` on, and of the weights
// from `at` on. `y_at` is the channel.
NOINLINE void add_products(const Layer *layer, int32_t y_at, int32_t x_at, int32_t at,
                           int32_t depth) {
    const Pairs *across = &layer->across;
    for (int32_t first = 0; first < depth; first += ROOM) {
        int32_t count = min32(ROOM, depth - first);
        const float *weights = floats_of(&layer->weights, at + first, count, layer->room);
        for (int32_t row = 0; row < layer->down.count; row++) {
            float *y = sums(layer, row) + y_at;
            const float *x = inputs(layer, row) + x_at + first;
            for (int32_t left = across->count; left--; y += across->out_step, x += across->in_step)
                *y = dot(*y, x, weights, count);
        }
    }
}

#ifdef HAS_FPU

typedef float Lanes __attribute__((vector_size(sizeof(float) * LANES), aligned(sizeof(float))));

// The sums of a tile stay in registers while it takes its products.
INLINE void tile(int32_t pixels, float *y, int32_t y_step, const float *x, int32_t x_step,
                 const Lanes *weights, int32_t depth) {
    Lanes sum[PIXELS];
    const float *in[PIXELS];
    UNROLLED for (int32_t p = 0; p < pixels; p++) {
        sum[p] = *(Lanes *)(y + p * y_step);
        in[p] = x + p * x_step;
    }
    for (const Lanes *end = weights + depth; weights != end; weights++) {
        UNROLLED for (int32_t p = 0; p < pixels; p++) {
#ifdef __arm__
            __asm__("" : "+r"(in[p]));  // keeps a pointer for each, which a load moves for free
#endif
            sum[p] += *in[p]++ * *weights;
        }
    }
    UNROLLED for (int32_t p = 0; p < pixels; p++) *(Lanes *)(y + p * y_step) = sum[p];
}

NOINLINE void add_tiles(const Pairs *across, float *y, const float *x, const Lanes *weights,
                        int32_t depth) {
    int32_t left = across->count, y_step = across->out_step, x_step = across->in_step;
    for (; left >= PIXELS; left -= PIXELS, y += PIXELS * y_step, x += PIXELS * x_step)
        tile(PIXELS, y, y_step, x, x_step, weights, depth);
    for (; left; left--, y += y_step, x += x_step) tile(1, y, 0, x, 0, weights, depth);
}

// As `add_products`, for so many channels that they share each load. Their weights lie `apart`.
NOINLINE void add_lanes(const Layer *layer, int32_t y_at, int32_t x_at, int32_t at, int32_t apart,
                        int32_t depth) {
    for (int32_t first = 0; first < depth; first += ROOM / LANES) {
        int32_t count = min32(ROOM / LANES, depth - first);
        for (int32_t lane = 0; lane < LANES; lane++)
            widen(layer->room + lane, LANES, &layer->weights, at + lane * apart + first, count);
        for (int32_t row = 0; row < layer->down.count; row++)
            add_tiles(&layer->across, sums(layer, row) + y_at, inputs(layer, row) + x_at + first,
                      (const Lanes *)layer->room, count);
    }
}

#endif

// The weights are (output channel, tap, input channel of its group).
static void add_conv_tap(const Layer *layer, const LayerStep *p, int32_t tap) {
    int32_t depth = p->window.in_channels / p->groups, group_size = p->out_channels / p->groups;
    int32_t apart = p->window.height * p->window.width * depth;
    for (int32_t x_at = 0, channel = 0; channel < p->out_channels; x_at += depth) {
        int32_t end = channel + group_size;
#ifdef HAS_FPU
        if (layer->across.count * layer->down.count >= PIXELS)
            for (; channel + LANES <= end; channel += LANES)
                add_lanes(layer, channel, x_at, channel * apart + tap * depth, apart, depth);
#endif
        for (; channel < end; channel++)
            add_products(layer, channel, x_at, channel * apart + tap * depth, depth);
    }
}

// The weights are (tap, output channel). Each input channel makes `multiplier` of those in a row.
static void add_depthwise_tap(const Layer *layer, const LayerStep *p, int32_t tap) {
    const Pairs across = layer->across;
    int32_t channels = p->out_channels, multiplier = channels / p->groups;
    for (int32_t first = 0; first < channels; first += ROOM) {
        int32_t count = min32(ROOM, channels - first);
        const float *weights =
            floats_of(&layer->weights, tap * channels + first, count, layer->room);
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

// The outputs that a step makes of a row: one run, unless it makes only some of the channels.
typedef struct {
    int32_t count, length;
} Runs;

INLINE Runs runs_of(const LayerStep *p) {
    int32_t width = p->window.out_width, channels = p->out_channels;
    return channels == p->out_step ? (Runs){1, width * channels} : (Runs){width, channels};
}

static void clear_row(const LayerStep *p, float *y) {
    for (Runs runs = runs_of(p); runs.count--; y += p->out_step)
        memset(y, 0, sizeof(float) * runs.length);
}

NOINLINE void finish_row(const Job *job, const LayerStep *p, float *y, float *room) {
    Stored bias = {data_of(job, p->bias), NULL, {.itemsize = (int16_t)p->bias_itemsize}};
    for (int32_t first = 0; bias.data && first < p->out_channels; first += ROOM) {
        int32_t count = min32(ROOM, p->out_channels - first);
        const float *biases = floats_of(&bias, first, count, room);
        for (int32_t x = 0; x < p->window.out_width; x++)
            add_to(y + x * p->out_step + first, biases, count);
    }
    for (Runs runs = runs_of(p); runs.count--; y += p->out_step) limit(p->limits, y, runs.length);
}

NOINLINE void run_layer(const Job *job, const LayerStep *p) {
    const Window *w = &p->window;
    bool is_transposed = p->step.kind == TRANSPOSE_CONV;
    float room[ROOM];
    Layer layer;
    layer.weights = (Stored){data_of(job, p->weights), data_of(job, p->scales), p->encoding};
    layer.room = room;
    find_rows(&layer.in, job, &p->x, 0);
    find_rows(&layer.out, job, &p->y, 0);
    for (int32_t row = job->first; row < job->end; row++) clear_row(p, row_of(job, &p->y, row));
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
        else add_conv_tap(&layer, p, tap);
    }
    for (int32_t row = job->first; row < job->end; row++)
        finish_row(job, p, row_of(job, &p->y, row), room);
}

void run_conv(const Job *job, const ConvStep *p) { run_layer(job, p); }
void run_depthwise(const Job *job, const DepthwiseStep *p) { run_layer(job, p); }
void run_transpose_conv(const Job *job, const TransposeConvStep *p) { run_layer(job, p); }
