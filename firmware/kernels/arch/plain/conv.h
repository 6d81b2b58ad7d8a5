// A tile's multiplications on a CPU without vector instructions.
#include "outputs.h"
#include "span.h"

enum { CHUNK = 1, FEWEST_VALUES = 1 };

INLINE void load_window(const Tile *tile, int32_t lane, const int8_t *from) {
    int32_t zero_point = tile->conv->in_zero_point;
    int16_t *to = tile->columns + lane;
    const int8_t *end = from + tile->depth;
    for (int32_t odd = tile->depth & 3; odd; odd--, to += TILE) *to = *from++ - zero_point;
    for (; from != end; from += 4, to += 4 * TILE) {
        int32_t a = from[0], b = from[1], c = from[2], d = from[3];
        to[0] = a - zero_point, to[TILE] = b - zero_point;
        to[2 * TILE] = c - zero_point, to[3 * TILE] = d - zero_point;
    }
}

INLINE void add_products(uint32_t sums[TILE], const int16_t *values, int32_t weight) {
#pragma GCC unroll 4
    for (int32_t lane = 0; lane < TILE; lane++) {
        sums[lane] += values[lane] * weight;
        SETTLE(sums[lane]);
    }
}

INLINE void add_filter(const Tile *tile, const int8_t *weights, uint32_t sums[TILE]) {
    const int16_t *values = tile->columns;
    const int8_t *end = weights + tile->depth;
    uint32_t held[TILE] = {sums[0], sums[1], sums[2], sums[3]};
    for (int32_t odd = tile->depth & 7; odd; odd--, values += TILE)
        add_products(held, values, *weights++);
    for (; weights != end; weights += 8, values += 8 * TILE)
#pragma GCC unroll 8
        for (int32_t i = 0; i < 8; i++) add_products(held, values + i * TILE, weights[i]);
    sums[0] = held[0], sums[1] = held[1], sums[2] = held[2], sums[3] = held[3];
}

// sum_filters finds the sums of FILTERS channels, each of which begins with its bias in the first.
#ifdef __riscv
#include "../rv32/filters.h"
#else
enum { FILTERS = 1 };

INLINE void sum_filters(const Tile *tile, const int8_t *weights, uint32_t sums[FILTERS][TILE]) {
    sums[0][1] = sums[0][2] = sums[0][3] = sums[0][0];
    add_filter(tile, weights, sums[0]);
}
#endif

enum { FEWEST_CHANNELS = FILTERS };

NOINLINE void multiply(const Tile *tile) {
    const Conv c = *tile->conv;
    Doubled limits = doubled_limits(&c);
    for (int32_t next = 0; next < c.out_channels; next += FILTERS) {
        int32_t first = min32(next, c.out_channels - FILTERS);  // the last ones may repeat some
        uint32_t sums[FILTERS][TILE];
#pragma GCC unroll 4
        for (int32_t i = 0; i < FILTERS; i++) sums[i][0] = bias_of(&c, first + i);
        sum_filters(tile, c.weights + first * tile->depth, sums);
        int8_t *outs[TILE] = {tile->outs[0], tile->outs[1], tile->outs[2], tile->outs[3]};
        for (int32_t i = 0, o = first; i < FILTERS; i++, o++) {
            Shrink by;
            if (__builtin_expect(!find_shrink(&by, &c, o), 0)) {
                store_outputs(tile, o, sums[i]);
                continue;
            }
#pragma GCC unroll 4
            for (int32_t lane = TILE - 1; lane >= 0; lane--)
                outs[lane][o] = (int8_t)shrunk(sums[i][lane], &by, &limits);
        }
    }
}
