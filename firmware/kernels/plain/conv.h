// A tile's multiplications on a CPU without vector instructions.
#include "../tile.h"

enum { CHUNK = 1, FEWEST_CHANNELS = 1 };

INLINE void widen(const int8_t *from, int32_t zero_point, int16_t *to) { *to = *from - zero_point; }
INLINE void clear_rest(int16_t *to, int32_t head) { (void)to, (void)head; }

INLINE int32_t dot(const Tile *tile, int32_t lane, const int8_t *weights) {
    const int16_t *column = tile->columns + lane;
    uint32_t sum = 0;
    for (int32_t i = 0; i < tile->depth; i++) sum += column[i * tile->spacing] * weights[i];
    return sum;
}

INLINE void accumulate(uint32_t sums[TILE], const int16_t *values, int32_t weight) {
    sums[0] += values[0] * weight;
    sums[1] += values[1] * weight;
    sums[2] += values[2] * weight;
    sums[3] += values[3] * weight;
}

static void multiply(const Tile *tile) {
    const Conv *c = tile->conv;
    const int8_t *weights = c->weights;
    for (int32_t o = 0; o < c->out_channels; o++) {
        uint32_t bias = bias_of(c, o), sums[TILE] = {bias, bias, bias, bias};
        const int16_t *values = tile->columns;
        const int8_t *end = weights + tile->depth;
        for (int32_t odd = tile->depth & 3; odd; odd--, values += TILE)
            accumulate(sums, values, *weights++);
        for (; weights != end; weights += 4, values += 4 * TILE) {
            accumulate(sums, values, weights[0]);
            accumulate(sums, values + TILE, weights[1]);
            accumulate(sums, values + 2 * TILE, weights[2]);
            accumulate(sums, values + 3 * TILE, weights[3]);
        }
        int8_t a = output_of(c, o, sums[0]), b = output_of(c, o, sums[1]);
        int8_t d = output_of(c, o, sums[2]), e = output_of(c, o, sums[3]);
        tile->outs[3][o] = e, tile->outs[2][o] = d, tile->outs[1][o] = b, tile->outs[0][o] = a;
    }
}
