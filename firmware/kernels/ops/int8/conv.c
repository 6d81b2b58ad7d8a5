// CONV_2D and FULLY_CONNECTED: collects windows into tiles, which each CPU multiplies its own way.
#if defined(__ARM_FEATURE_MVE)
#include "arch/mve/conv.h"
#elif defined(__ARM_FEATURE_DSP)
#include "arch/dsp/conv.h"
#elif defined(__AVX2__)
#include "arch/avx2/conv.h"
#elif defined(MAC16)
#include "arch/xtensa/conv.h"
#elif defined(__thumb__)
#include "arch/m0/conv.h"
#else
#include "arch/plain/conv.h"
#endif

// Copies `count` values of the window whose corner is (top, left), after the first `skipped`. Where
// the window leaves the input, they are the zero point.
NOINLINE void gather(const Conv *c, int32_t top, int32_t left, int8_t *to, int32_t skipped,
                     int32_t count) {
    int32_t channels = c->in_channels;
    bool adjacent = c->dilation_x == 1 && c->in.step == channels;
    for (int32_t y = top; count; y += c->dilation_y) {
        const int8_t *row = (uint32_t)y < (uint32_t)c->in_height ? row_at(&c->in, y) : NULL;
        for (int32_t kx = 0, pixels; kx < c->kernel_width && count; kx += pixels) {
            int32_t x = left + kx * c->dilation_x;
            bool inside = row && (uint32_t)x < (uint32_t)c->in_width;
            pixels = row ? 1 : c->kernel_width;
            if (inside && adjacent) pixels = min32(c->kernel_width - kx, c->in_width - x);
            int32_t run = min32(pixels * channels - skipped, count);
            if (run <= 0) {
                skipped = -run;
                continue;
            }
            if (inside) memcpy(to, row + x * c->in.step + skipped, run);
            else memset(to, c->in_zero_point, run);
            to += run, count -= run, skipped = 0;
        }
    }
}

// The rows of a window that lies within the input, if each of them is one run of bytes.
typedef struct {
    int32_t count, run;
    ptrdiff_t down, ring_bytes;
    const int8_t *ring_end;
} Band;

INLINE const int8_t *row_below(const Band *band, const int8_t *at) {
    at += band->down;
    return at < band->ring_end ? at : at - band->ring_bytes;
}

INLINE void copy_run(int8_t *to, const int8_t *from, int32_t count) {
#ifdef __ARM_FEATURE_MVE
    for (; count > 0; count -= 16, to += 16, from += 16) {
        mve_pred16_t wanted = vctp8q(count);
        vstrbq_p_s8(to, vldrbq_z_s8(from, wanted), wanted);
    }
#else
    memcpy(to, from, count);
#endif
}

// `words` covers a run, or is 0 for one of any length.
INLINE void copy_rows(const Band *band, const int8_t *from, int8_t *to, int32_t words) {
    const Band b = *band;
    for (int32_t left = b.count; left; left--, to += b.run, from = row_below(&b, from)) {
        if (words) {
#pragma GCC unroll 4
            for (int32_t at = 0; at < 4 * words - 4; at += 4)
                __builtin_memcpy(to + at, from + at, 4);
            __builtin_memcpy(to + b.run - 4, from + b.run - 4, 4);
        } else {
            copy_run(to, from, b.run);
        }
    }
}

NOINLINE void copy_window(const Band *band, const int8_t *from, int8_t *to) {
#if defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__)
    // A first layer's rows, of three or five RGB pixels, are too short to pay for a call.
    int32_t words = (band->run + 3) >> 2;
    if (words == 3) return copy_rows(band, from, to, 3);
    if (words == 4) return copy_rows(band, from, to, 4);
#endif
    copy_rows(band, from, to, 0);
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
            out[first + o] = output_of(c, first + o, sum);
        }
    }
}

INLINE void start_tile(Tile *tile, const Conv *c, int32_t depth) {
    tile->conv = c, tile->columns = c->scratch, tile->notes[0] = 0;
    tile->depth = depth, tile->chunks = (uint32_t)(depth + CHUNK - 1) / CHUNK;
    tile->head = depth - (tile->chunks - 1) * CHUNK;
}

// The scratch space begins with the columns.
INLINE int8_t *after_columns(const Conv *c, int32_t depth) {
    return (int8_t *)c->scratch + TILE * sizeof(int16_t) * ((depth + 7) & -8);
}

#ifdef LOADS_ADJACENT
// Whole tiles of windows that lie within the input, and whose rows are whole chunks.
NOINLINE void multiply_adjacent(Tile *tile, const Band *band, const int8_t *from, int8_t *out,
                                int32_t pixels) {
    ptrdiff_t step = tile->conv->stride_x * tile->conv->in.step, out_step = tile->conv->out.step;
    for (; pixels; pixels -= TILE, from += TILE * step) {
        const int8_t *row = from;
        int16_t *to = tile->columns;
        int32_t left = band->count;
        do {
            load_adjacent(tile, to, row, step, band->run);
            to += TILE * band->run, row = row_below(band, row);
        } while (--left);
#pragma GCC unroll 4
        for (int32_t lane = 0; lane < TILE; lane++, out += out_step) tile->outs[lane] = out;
        multiply(tile);
    }
}
#endif

// This and the next make the pixels first <= i < end, counted along the rows.
NOINLINE void whole_windows(const Conv *c, int32_t depth, uint32_t first, uint32_t end) {
    Tile tile;
    start_tile(&tile, c, depth);
    int32_t lane = 0, to_tile = end - first;
    to_tile -= to_tile % TILE == 1;
    if (depth < FEWEST_VALUES || c->out_channels < FEWEST_CHANNELS || c->weight_zero_point)
        to_tile = 0;
    int8_t *window = to_tile ? after_columns(c, depth) : c->scratch;

    ptrdiff_t pitch = c->in.pitch, ring_bytes = c->in.count * pitch;
    Band band = {c->kernel_height, c->kernel_width * c->in_channels, c->dilation_y * pitch,
                 ring_bytes, c->in.data + ring_bytes};
    bool has_runs = c->kernel_width == 1 || (c->dilation_x == 1 && c->in.step == c->in_channels);
    // How many places on each axis keep a window within the input.
    uint32_t tops = max32(c->in_height - (c->kernel_height - 1) * c->dilation_y, 0);
    uint32_t lefts = has_runs ? max32(c->in_width - c->kernel_width + 1, 0) : 0;

    while (first != end) {
        int32_t y = first / c->out_width, column = first % c->out_width;
        int32_t x = min32(c->out_width - column, end - first);
        first += x;
        int32_t top = y * c->stride_y - c->pad_top, left = column * c->stride_x - c->pad_left;
        uint32_t inner = (uint32_t)top < tops ? lefts : 0;
        const int8_t *row = inner ? row_at(&c->in, top) : NULL;
        int8_t *out = row_at(&c->out, y) + column * c->out.step;
        for (; x; x--, left += c->stride_x, out += c->out.step) {
#ifdef LOADS_ADJACENT
            if (!lane && band.run % CHUNK == 0 && (uint32_t)left < inner) {
                int32_t within = (inner - 1 - left) / c->stride_x + 1;
                int32_t pixels = max32(min32(min32(x, within), to_tile), 0) & -TILE;
                multiply_adjacent(&tile, &band, row + left * c->in.step, out, pixels);
                to_tile -= pixels, left += pixels * c->stride_x, out += pixels * c->out.step;
                if (!(x -= pixels)) break;
            }
#endif
            const int8_t *from = window;
            if ((uint32_t)left >= inner) gather(c, top, left, window, 0, depth);
            else if (band.count > 1) copy_window(&band, row + left * c->in.step, window);
            else from = row + left * c->in.step;
            if (--to_tile < 0) {
                multiply_one(c, from, depth, out);
                continue;
            }
            load_window(&tile, lane, from);
            tile.outs[lane++] = out;
            if (lane == TILE) multiply(&tile), lane = 0;
        }
    }
    if (!lane) return;
    while (lane < TILE) tile.outs[lane++] = tile.outs[0];
    multiply(&tile);
}

// For windows too deep to hold. The first slice is the short one, as the first chunk is.
SMALL NOINLINE void sliced_windows(const Conv *c, int32_t depth, uint32_t first, uint32_t end) {
    int8_t *window = after_columns(c, c->slice);
    uint32_t *sums = (uint32_t *)(window + c->slice);
    uint32_t width = c->out_width;
    Tile tile;
    for (uint32_t pixel = first; pixel < end; pixel += TILE) {
        for (int32_t i = 0; i < TILE * c->out_channels; i++) sums[i] = bias_of(c, i / TILE);
        int32_t count = (uint32_t)(depth - 1) % c->slice + 1;
        for (int32_t at = 0; at < depth; at += count, count = c->slice) {
            start_tile(&tile, c, count);
            for (int32_t lane = 0; lane < TILE; lane++) {
                uint32_t own = min32(pixel + lane, end - 1);
                int32_t y = own / width, x = own % width;
                gather(c, y * c->stride_y - c->pad_top, x * c->stride_x - c->pad_left, window, at,
                       count);
                load_window(&tile, lane, window);
                tile.outs[lane] = row_at(&c->out, y) + x * c->out.step;
            }
            for (int32_t o = 0; o < c->out_channels; o++)
                add_filter(&tile, c->weights + o * depth + at, sums + TILE * o);
        }
        for (int32_t o = 0; o < c->out_channels; o++) store_outputs(&tile, o, sums + TILE * o);
    }
}

void conv_rows(const Conv *conv, int32_t first, int32_t end) {
    Conv c = *conv;
    c.in_channels = (uint32_t)c.in_channels / c.groups;
    c.out_channels = (uint32_t)c.out_channels / c.groups;
    int32_t depth = c.kernel_height * c.kernel_width * c.in_channels;
    uint32_t first_pixel = first * c.out_width, end_pixel = end * c.out_width;
    if (c.rows_in_all) {
        first_pixel &= -TILE;
        if (end < c.rows_in_all) end_pixel &= -TILE;
    }
    for (int32_t group = 0; group < c.groups; group++) {
        if (c.slice) sliced_windows(&c, depth, first_pixel, end_pixel);
        else whole_windows(&c, depth, first_pixel, end_pixel);
        c.in.data += c.in_channels;
        c.out.data += c.out_channels;
        c.weights += c.out_channels * depth;
        if (c.bias) c.bias = (const uint8_t *)c.bias + 4 * c.out_channels;
        c.multipliers += table_index(&c, c.out_channels);
        c.shifts += table_index(&c, c.out_channels);
    }
    // A row that was left unfinished is narrowed again, with the rest of its pixels.
    narrow_rows(&conv->out, c.out_width, conv->out_channels, first_pixel / c.out_width, end, c.low,
                c.high);
}
