// Four output pixels of a convolution, which share each load of a weight.
//
// Their windows are copied to `columns` and interleaved there, in chunks of as many values as the
// CPU multiplies at once. If the depth is no multiple of CHUNK, the first chunk is the short one
// and ends in zeros, so that no load passes the end of the weights.
//
// A CPU's header defines CHUNK, SPAN, FEWEST_CHANNELS, FEWEST_VALUES and:
//   load_window(tile, lane, from)    one pixel's values, in the form that suits its multiplications
//   multiply(tile)                   every channel of all four pixels, given those fewest
//   add_filter(tile, weights, sums)  or else the products of one channel, added to four sums
//   load_adjacent(tile, to, from, step, count)
//                                    if it defines LOADS_ADJACENT: whole chunks of all four pixels
//   add_span(sums, values, zero_point, a, b, c)
//                                    for a pixel on its own: SPAN values times three filters
#pragma once

#include "channel.h"

enum { TILE = 4 };

// Keeps a sum's steps in their order. The compiler would load ahead, and run out of registers.
#define SETTLE(sum) __asm__ volatile("" : "+r"(sum) : : "memory")

typedef struct {
    const Conv *conv;
    int16_t *columns;
    int32_t depth, chunks, head;  // `head` values of the first chunk count
    // Those past the last pixel repeat the first, so the first must be stored last.
    int8_t *outs[TILE];
    // For what a CPU works out only once for all of a call's tiles. The first starts as 0.
    uintptr_t notes[24];
} Tile;

// For any scale, and not fast.
RARE void store_outputs(const Tile *tile, int32_t channel, const uint32_t sums[TILE]) {
    for (int32_t lane = TILE - 1; lane >= 0; lane--)
        tile->outs[lane][channel] = output_of(tile->conv, channel, sums[lane]);
}
