// Four output pixels of a convolution, which share each load of a weight.
//
// Their windows are widened to int16, less the zero point, and interleaved in chunks of CHUNK
// values, as many as the CPU multiplies at once. If the depth is no multiple of CHUNK, the first
// chunk is the short one and ends in zeros, so that no load passes the end of the weights.
//
// A CPU's header defines CHUNK, SPAN, FEWEST_CHANNELS and:
//   widen(from, zero_point, to)  one chunk, in the order that suits its multiplications
//   clear_rest(to, head)         all but the first `head` values of a chunk
//   multiply(tile)               every channel of all four pixels, given FEWEST_CHANNELS
//   add_span(sums, values, zero_point, a, b, c)
//                                for a pixel on its own: SPAN values times three channels' weights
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
} Tile;

INLINE void store_outputs(const Tile *tile, int32_t channel, const uint32_t sums[TILE]) {
    Scale scale = scale_of(tile->conv, channel);
#pragma GCC unroll 4
    for (int32_t lane = TILE - 1; lane >= 0; lane--)
        tile->outs[lane][channel] = output_of(scale, sums[lane]);
}
