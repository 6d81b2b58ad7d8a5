// CONV_2D and FULLY_CONNECTED: collects windows into tiles, which each CPU multiplies its own way.
#if defined(__ARM_FEATURE_DSP)
#include "arch/dsp/conv.h"
#elif defined(__AVX2__)
#include "arch/avx2/conv.h"
#elif defined(MAC16)
#include "arch/xtensa/conv.h"
#else
#include "arch/plain/conv.h"
#endif

// The rows of a first layer's window are a few bytes long, which is too short to pay for a call.
INLINE void copy_run(int8_t *to, const int8_t *from, int32_t count) {
#if defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__)
    if (count >= 4 && count <= 16) {
        __builtin_memcpy(to + count - 4, from + count - 4, 4);
        __builtin_memcpy(to, from, 4);
        if (count > 8) __builtin_memcpy(to + 4, from + 4, 4);
        if (count > 12) __builtin_memcpy(to + 8, from + 8, 4);
        return;
    }
#endif
    if (count == 3) to[0] = from[0], to[1] = from[1], to[2] = from[2];
    else memcpy(to, from, count);
}

// Copies the window whose corner is (top, left), with the zero point where it leaves the input.
NOINLINE void gather(const Conv *c, int32_t top, int32_t left, int8_t *to) {
    int32_t channels = c->in_channels, run = c->kernel_width * channels;
    bool adjacent = c->dilation_x == 1 && c->in.step == channels;
    bool whole = adjacent && left >= 0 && left + c->kernel_width <= c->in_width;
    for (int32_t ky = c->kernel_height; ky; ky--, top += c->dilation_y, to += run) {
        if ((uint32_t)top >= (uint32_t)c->in_height) {
            memset(to, c->in_zero_point, run);
        } else if (whole) {
            copy_run(to, row_at(&c->in, top) + left * channels, run);
        } else {
            const int8_t *row = row_at(&c->in, top);
            for (int32_t x = left, at = 0; at < run; x += c->dilation_x, at += channels)
                if ((uint32_t)x < (uint32_t)c->in_width)
                    memcpy(to + at, row + x * c->in.step, channels);
                else
                    memset(to + at, c->in_zero_point, channels);
        }
    }
}

INLINE void load_window(const Tile *tile, const int8_t *from, int16_t *to) {
    int32_t zero_point = tile->conv->in_zero_point;
    const int8_t *end = from + tile->depth;
    widen(from, zero_point, to);
    if (tile->head < CHUNK) clear_rest(to, tile->head);
    for (from += tile->head; from != end; from += CHUNK)
        widen(from, zero_point, to += TILE * CHUNK);
}

// On its own, so that the loop has every register.
NOINLINE void add_spans(uint32_t sums[3], const int8_t *values, const int8_t *end,
                         int32_t zero_point, const int8_t *const filters[3]) {
    const int8_t *a = filters[0], *b = filters[1], *c = filters[2];
    uint32_t held[3] = {sums[0], sums[1], sums[2]};
    for (; values != end; values += SPAN, a += SPAN, b += SPAN, c += SPAN)
        add_span(held, values, zero_point, a, b, c);
    sums[0] = held[0], sums[1] = held[1], sums[2] = held[2];
}

// A pixel that is not in a tile, as a FULLY_CONNECTED's is not. It reads the window's own bytes.
NOINLINE void multiply_one(const Conv *c, const int8_t *window, int32_t depth, int8_t *out) {
    int32_t whole = depth & -SPAN, zero_point = c->in_zero_point;
    uint32_t offset = 0;
    if (c->weight_zero_point)
        for (int32_t i = 0; i < depth; i++)
            offset -= (window[i] - zero_point) * c->weight_zero_point;
    for (int32_t first = 0; first < c->out_channels; first += 3) {
        int32_t count = min32(3, c->out_channels - first);
        const int8_t *filters[3] = {c->weights + first * depth};
        filters[1] = filters[0] + depth * (count > 1);
        filters[2] = filters[1] + depth * (count > 2);
        uint32_t sums[3] = {offset, offset, offset};
        add_spans(sums, window, window + whole, zero_point, filters);
        for (int32_t o = 0; o < count; o++) {
            uint32_t sum = sums[o] + bias_of(c, first + o);
            for (int32_t i = whole; i < depth; i++) sum += (window[i] - zero_point) * filters[o][i];
            out[first + o] = output_of(scale_of(c, first + o), sum);
        }
    }
}

static void conv_group(const Conv *c, int32_t depth, int32_t first, int32_t end) {
    int32_t chunks = (uint32_t)(depth + CHUNK - 1) / CHUNK, lane = 0;
    Tile tile = {c, c->scratch, depth, chunks, depth - (chunks - 1) * CHUNK, {0}};
    int32_t to_tile = (end - first) * c->out_width;
    to_tile -= to_tile % TILE == 1;
    if (depth < CHUNK || c->out_channels < FEWEST_CHANNELS || c->weight_zero_point) to_tile = 0;
    int8_t *window = to_tile ? (int8_t *)(tile.columns + chunks * TILE * CHUNK) : c->scratch;

    for (int32_t y = first; y < end; y++) {
        int32_t top = y * c->stride_y - c->pad_top, left = -c->pad_left;
        // Where a window is one pixel of the input, there is no need to copy it.
        bool direct = depth == c->in_channels && (uint32_t)top < (uint32_t)c->in_height;
        uint32_t direct_width = direct ? c->in_width : 0;
        const int8_t *row = direct ? row_at(&c->in, top) : NULL;
        int8_t *out = row_at(&c->out, y);
        for (int32_t x = c->out_width; x; x--, left += c->stride_x, out += c->out.step) {
            const int8_t *from = window;
            if ((uint32_t)left < direct_width) from = row + left * c->in.step;
            else gather(c, top, left, window);
            if (--to_tile < 0) {
                multiply_one(c, from, depth, out);
                continue;
            }
            load_window(&tile, from, tile.columns + lane * CHUNK);
            tile.outs[lane++] = out;
            if (lane == TILE) multiply(&tile), lane = 0;
        }
    }
    if (!lane) return;
    while (lane < TILE) tile.outs[lane++] = tile.outs[0];
    multiply(&tile);
}

void conv_rows(const Conv *conv, int32_t first, int32_t end) {
    Conv c = *conv;
    c.in_channels = (uint32_t)c.in_channels / c.groups;
    c.out_channels = (uint32_t)c.out_channels / c.groups;
    int32_t depth = c.kernel_height * c.kernel_width * c.in_channels;
    for (int32_t group = 0; group < c.groups; group++) {
        conv_group(&c, depth, first, end);
        c.in.data += c.in_channels;
        c.out.data += c.out_channels;
        c.weights += c.out_channels * depth;
        if (c.bias) c.bias = (const uint8_t *)c.bias + 4 * c.out_channels;
        c.multipliers += table_index(&c, c.out_channels);
        c.shifts += table_index(&c, c.out_channels);
    }
    narrow_rows(&conv->out, c.out_width, conv->out_channels, first, end, c.low, c.high);
}
