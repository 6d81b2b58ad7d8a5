// `load_window` for a CPU that multiplies int16 values, less the zero point. It defines first:
//   widen(from, zero_point, to)  one chunk, in the order that suits its multiplications
//   clear_rest(to, head)         all but the first `head` values of a chunk
#pragma once

enum { FEWEST_VALUES = CHUNK };

INLINE void load_window(const Tile *tile, int32_t lane, const int8_t *from) {
    int32_t zero_point = tile->conv->in_zero_point, head = tile->head;
    int16_t *to = tile->columns + lane * CHUNK;
    const int8_t *end = from + tile->depth;
    widen(from, zero_point, to);
    if (head < CHUNK) clear_rest(to, head);
    for (from += head; from != end; from += CHUNK) widen(from, zero_point, to += TILE * CHUNK);
}
