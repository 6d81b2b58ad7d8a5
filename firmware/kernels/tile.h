// Four output pixels of a convolution, which share each load of a weight.
//
// Their windows are widened to int16, less the zero point, and interleaved in chunks of CHUNK
// values, as many as the CPU multiplies at once. If the depth is no multiple of CHUNK, the first
// chunk is the short one and ends in zeros, so that no load passes the end of the weights.
//
// A CPU's header defines CHUNK and:
//   widen(from, zero_point, to)  one chunk, in the order that suits its multiplications
//   clear_rest(to, head)         all but the first `head` values of a chunk
//   dot(tile, lane, weights)     one pixel's sum for one channel
//   multiply(tile)               every channel of all four pixels
#pragma once

#include "channel.h"

enum { TILE = 4 };

typedef struct {
    const Conv *conv;
    int16_t *columns;
    int32_t depth, chunks, head;  // `head` values of the first chunk count
    int32_t spacing;              // from one of a pixel's chunks to its next
    // Those past the last pixel repeat the first, so the first must be stored last.
    int8_t *outs[TILE];
} Tile;
