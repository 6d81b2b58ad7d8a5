// DEPTHWISE_CONV_2D: lists the taps of each row, and lets the CPU sweep them. See sweep.h.
#if defined(__ARM_FEATURE_DSP)
#include "dsp/depthwise.h"
#elif defined(__AVX2__)
#include "avx2/depthwise.h"
#else
#include "plain/depthwise.h"
#endif

_Static_assert(sizeof(Tap) <= 24, "layers.h promises that this much scratch is enough");

// What a row's channels have in common.
typedef struct {
    const Conv *conv;
    Tap *taps;
    const int8_t *weights;   // of the first kernel row that is inside the input
    int32_t rows;            // kernel rows inside the input
    int32_t inner_end;       // no window before this one passes the right edge
    uint32_t multiplier;
    int8_t *out;
} Row;

static void list_taps(Row *row, int32_t y) {
    const Conv *c = row->conv;
    int32_t top = y * c->stride_y - c->pad_top, first = 0, end = c->kernel_height;
    for (; first < end && top < 0; first++) top += c->dilation_y;
    while (end > first && top + (end - 1 - first) * c->dilation_y >= c->in_height) end--;
    row->rows = end - first;
    row->weights = c->weights + first * c->kernel_width * c->out_channels;
    row->out = row_at(&c->out, y);
    for (int32_t ky = 0; ky < row->rows; ky++) {
        const int8_t *in = row_at(&c->in, top + ky * c->dilation_y);
        for (int32_t kx = 0; kx < c->kernel_width; kx++)
            row->taps[kx * row->rows + ky].in = in + kx * c->dilation_x * c->in.step;
    }
}

// One channel, whatever its scale. `weights` are that channel's, from the run's first tap.
NOINLINE void sweep_one(const Row *row, const Run *run, int32_t channel, const int8_t *weights) {
    const Conv *c = row->conv;
    int32_t down = c->kernel_width * c->out_channels, rows = row->rows;
    for (int32_t x = 0; x < run->pixels; x++) {
        ptrdiff_t offset = run->offset + x * run->advance;
        uint32_t sum = bias_of(c, channel);
        const int8_t *column = weights;
        for (const Tap *tap = run->first; tap < run->end; column += c->out_channels)
            for (int32_t ky = 0; ky < rows; ky++, tap++)
                sum += (tap->in[offset] - c->in_zero_point) * column[ky * down];
        run->out[x * run->out_step] = output_of(scale_of(c, channel), sum);
    }
}

// Makes the row's outputs for LANES channels, or for one if `lanes` is NULL.
INLINE void sweep_row(const Row *row, int32_t channel, const Lanes *lanes) {
    const Conv *c = row->conv;
    int32_t in_channel = row->multiplier == 1 ? (uint32_t)channel : channel / row->multiplier;
    Run run = {.advance = c->stride_x * c->in.step, .out_step = c->out.step};
    for (int32_t x = 0; x < c->out_width; x += run.pixels) {
        int32_t left = x * c->stride_x - c->pad_left, first = 0, end = c->kernel_width;
        run.pixels = 1;
        if (left >= 0 && x < row->inner_end) {
            run.pixels = row->inner_end - x;
        } else {
            while (first < end && left + first * c->dilation_x < 0) first++;
            while (end > first && left + (end - 1) * c->dilation_x >= c->in_width) end--;
        }
        run.first = row->taps + first * row->rows;
        run.end = row->taps + end * row->rows;
        run.offset = left * c->in.step + in_channel;
        run.out = row->out + x * run.out_step + channel;
        if (lanes) sweep(lanes, &run, row->multiplier > 1);
        else sweep_one(row, &run, channel, row->weights + first * c->out_channels + channel);
    }
}

// Makes the row's outputs from `channel` on, and says for how many channels.
static int32_t sweep_channels(const Row *row, int32_t channel) {
    const Conv *c = row->conv;
    int32_t end = c->out_channels;
    if (row->multiplier > 1) end = (channel / row->multiplier + 1) * row->multiplier;
    int32_t start = min32(channel, end - LANES);  // the last lanes may repeat some channels
    Lanes lanes;
    bool together = (row->multiplier > 1 ? (int32_t)row->multiplier : end) >= LANES &&
                    prepare(&lanes, c, start);
    if (together) {
        int32_t across = c->out_channels, down = c->kernel_width * across;
        Tap *tap = row->taps;
        for (const int8_t *top = row->weights + start, *last = top + down; top != last; top += across)
            for (int32_t ky = 0; ky < row->rows; ky++) load_weights(tap++, top + ky * down);
    }
    sweep_row(row, together ? start : channel, together ? &lanes : NULL);
    return together ? start + LANES - channel : 1;
}

void depthwise_rows(const Conv *c, int32_t first, int32_t end) {
    Row row = {.conv = c, .taps = c->scratch};
    row.multiplier = (uint32_t)c->out_channels / c->in_channels;
    int32_t room = c->in_width + c->pad_left - 1 - (c->kernel_width - 1) * c->dilation_x;
    row.inner_end = room < 0 ? 0 : min32((uint32_t)room / c->stride_x + 1, c->out_width);
    for (int32_t y = first; y < end; y++) {
        list_taps(&row, y);
        for (int32_t channel = 0; channel < c->out_channels;) channel += sweep_channels(&row, channel);
    }
    narrow_rows(&c->out, c->out_width, c->out_channels, first, end, c->low, c->high);
}
