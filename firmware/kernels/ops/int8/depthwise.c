// DEPTHWISE_CONV_2D: lists the taps of each row, and lets the CPU sweep them. See sweep.h.
#if defined(__ARM_FEATURE_MVE)
#include "arch/mve/depthwise.h"
#elif defined(__ARM_FEATURE_DSP)
#include "arch/dsp/depthwise.h"
#elif defined(__AVX2__)
#include "arch/avx2/depthwise.h"
#elif defined(__XTENSA__)
#include "arch/xtensa/depthwise.h"
#elif defined(__thumb__)
#include "arch/m0/depthwise.h"
#else
#include "arch/plain/depthwise.h"
#endif

enum {
    TAP_SCRATCH = 24,
    MOST_RUNS = 5,  // all those of a row, for a kernel up to five wide
    MOST_ROWS = 8,  // each few channels go over all of them, so they should stay in a cache
};
_Static_assert(sizeof(Tap) <= TAP_SCRATCH, "layers.h promises that this much scratch is enough");

// What the channels of a row have in common, or of a few rows that are alike.
typedef struct {
    const Conv *conv;
    uint32_t multiplier;
    int32_t inner_end;  // no window before this one passes the right edge
    Tap *taps;
    int32_t rows;           // of the kernel, inside the input
    const int8_t *weights;  // of the first of those
    int8_t *out;
    int32_t height, down;  // how many output rows, and how far apart their inputs are
    Run runs[MOST_RUNS], *runs_end;
} Row;

SMALL NOINLINE void list_taps(Row *row, int32_t y, int32_t end_y) {
    const Conv *c = row->conv;
    int32_t top = y * c->stride_y - c->pad_top, first = 0, end = c->kernel_height;
    for (; first < end && top < 0; first++) top += c->dilation_y;
    while (end > first && top + (end - 1 - first) * c->dilation_y >= c->in_height) end--;
    row->rows = end - first;
    row->weights = c->weights + first * c->kernel_width * c->out_channels;
    row->out = row_at(&c->out, y);
    row->height = 1;
    // Rows are evenly spaced only outside a ring.
    if (row->rows == c->kernel_height && c->in.count >= c->in_height && end_y <= c->out.count) {
        uint32_t below = c->in_height - 1 - top - (end - 1) * c->dilation_y;
        row->height = min32(min32(below / c->stride_y + 1, end_y - y), MOST_ROWS);
    }
    for (int32_t ky = 0; ky < row->rows; ky++) {
        const int8_t *in = row_at(&c->in, top + ky * c->dilation_y);
        for (int32_t kx = 0; kx < c->kernel_width; kx++)
            row->taps[kx * row->rows + ky].in = in + kx * c->dilation_x * c->in.step;
    }
}

// Lists runs from pixel x on, and returns the pixel after them.
SMALL NOINLINE int32_t list_runs(Row *row, int32_t x) {
    const Conv *c = row->conv;
    Run *run = row->runs;
    for (; x < c->out_width && run != row->runs + MOST_RUNS; run++) {
        int32_t left = x * c->stride_x - c->pad_left, first = 0, end = c->kernel_width;
        while (first < end && left + first * c->dilation_x < 0) first++;
        while (end > first && left + (end - 1) * c->dilation_x >= c->in_width) end--;
        *run = (Run){
            .first = row->taps + first * row->rows,
            .end = row->taps + end * row->rows,
            .offset = left * c->in.step,
            .out = row->out + x * c->out.step,
            .pixels = left >= 0 && x < row->inner_end ? row->inner_end - x : 1,
            .advance = c->stride_x * c->in.step,
            .out_step = c->out.step,
            .shared = row->multiplier > 1,
            .column = first,
            .rows = row->height,
        };
        x += run->pixels;
        if (run->pixels == 1 && run->rows > 1) {  // at an edge, it runs down instead
            run->pixels = run->rows, run->rows = 1;
            run->advance = row->down, run->out_step = c->out.pitch;
        }
    }
    row->runs_end = run;
    return x;
}

// One channel on its own, whatever its scale.
NOINLINE void sweep_one(const Row *row, const Run *run, int32_t in_offset, int32_t out_offset,
                        int32_t channel) {
    const Conv *c = row->conv;
    int32_t down = c->kernel_width * c->out_channels, rows = row->rows;
    for (int32_t x = 0; x < run->pixels; x++) {
        ptrdiff_t offset = run->offset + x * run->advance + in_offset;
        uint32_t sum = bias_of(c, channel);
        const int8_t *column = row->weights + run->column * c->out_channels + channel;
        for (const Tap *tap = run->first; tap < run->end; column += c->out_channels)
            for (int32_t ky = 0; ky < rows; ky++, tap++)
                sum += (tap->in[offset] - c->in_zero_point) * column[ky * down];
        run->out[x * run->out_step + out_offset] = output_of(c, channel, sum);
    }
}

NOINLINE void load_taps(const Row *row, int32_t channel) {
    int32_t across = row->conv->out_channels, down = row->conv->kernel_width * across;
    Tap *tap = row->taps;
    const int8_t *top = row->weights + channel;
    for (const int8_t *end = top + down; top != end; top += across) {
        const int8_t *weights = top;
        for (const Tap *next = tap + row->rows; tap != next; weights += down)
            load_weights(tap++, weights);
    }
}

// Makes the outputs of the listed runs from `channel` on, and returns the channel after them.
static int32_t sweep_channels(const Row *row, int32_t channel) {
    const Conv *c = row->conv;
    // Lanes read either neighbouring input channels or a single one.
    int32_t own_input = channel, first = 0, end = c->out_channels;
    bool shared = row->multiplier > 1;
    if (shared) {
        own_input = channel / row->multiplier;
        first = own_input * row->multiplier, end = first + row->multiplier;
    }
    int32_t start = min32(channel, end - LANES);  // the last lanes may repeat some channels
    Lanes lanes;
    const Run *run = row->runs, *runs_end = row->runs_end;
    if (start < first || !prepare(&lanes, c, start)) {
        for (; run != runs_end; run++)
            for (int32_t y = 0; y < run->rows; y++)
                sweep_one(row, run, own_input + y * row->down, channel + y * c->out.pitch, channel);
        return channel + 1;
    }
    load_taps(row, start);
#ifdef ARRANGES
    if (!shared) arrange(&lanes, row->taps, row->taps + row->rows * c->kernel_width);
#endif
    for (; run != runs_end; run++) {
        int32_t in = shared ? own_input : start, out = start, left = run->rows;
        do {
            sweep(&lanes, run, in, out);
            in += row->down, out += c->out.pitch;
        } while (--left);
    }
    return start + LANES;
}

void depthwise_rows(const Conv *c, int32_t first, int32_t end) {
    Row row;
    row.conv = c;
    // A 32-bit CPU finds a spare tap before the list, in either place.
    Tap stacked[1 + STACKED_TAPS];
    int32_t taps = c->kernel_height * c->kernel_width;
    row.taps = stacked + 1;
    if (taps > STACKED_TAPS) row.taps = (Tap *)((int8_t *)c->scratch + TAP_SCRATCH * taps) - taps;
    row.down = min32(c->stride_y, c->in.count) * c->in.pitch;
    row.multiplier = (uint32_t)c->out_channels / c->in_channels;
    int32_t room = c->in_width + c->pad_left - 1 - (c->kernel_width - 1) * c->dilation_x;
    row.inner_end = room < 0 ? 0 : min32((uint32_t)room / c->stride_x + 1, c->out_width);
    for (int32_t y = first; y < end; y += row.height) {
        list_taps(&row, y, end);
        for (int32_t x = 0; x < c->out_width;) {
            x = list_runs(&row, x);
            for (int32_t channel = 0; channel < c->out_channels;)
                channel = sweep_channels(&row, channel);
        }
    }
    narrow_rows(&c->out, c->out_width, c->out_channels, first, end, c->low, c->high);
}
