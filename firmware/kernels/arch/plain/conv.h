// A tile's multiplications on a CPU without vector instructions.
#include "span.h"

enum { CHUNK = 1, FEWEST_CHANNELS = 1 };

#if defined(__thumb__) && !defined(__thumb2__)

// The M0+ loads a signed halfword only through a second register, and has none to spare. So the
// values are lifted above zero, and the sum of the weights takes that out again.
enum { LIFT = 256 };

#define PRODUCT(sum, offset)                   \
    "ldrh r5, [%[values], #" #offset "+8*i]\n" \
    "muls r5, r4\n"                            \
    "adds %[" #sum "], r5\n"
#define WEIGHTS(count)                                             \
    ".set i, 0\n"                                                  \
    ".rept " #count "\n"                                           \
    "ldrb r4, [%[weights], #i]\n"                                  \
    "sxtb r4, r4\n"                                                \
    "add %[total], r4\n"                                           \
    PRODUCT(a, 0) PRODUCT(b, 2) PRODUCT(c, 4) PRODUCT(d, 6)        \
    ".set i, i + 1\n"                                              \
    ".endr\n"                                                      \
    "adds %[weights], #" #count "\n"                               \
    "adds %[values], #8 * " #count "\n"

NOINLINE void accumulate(uint32_t sums[TILE], const int16_t *values, const int8_t *weights,
                         int32_t depth) {
    uint32_t a = 0, b = 0, c = 0, d = 0, total = 0;
    __asm__("b 2f\n"
            "1:" WEIGHTS(1)
            "2: cmp %[weights], %[odd_end]\n"
            "bne 1b\n"
            "b 4f\n"
            "3:" WEIGHTS(4)
            "4: cmp %[weights], %[end]\n"
            "bne 3b\n"
            : [a] "+l"(a), [b] "+l"(b), [c] "+l"(c), [d] "+l"(d), [total] "+h"(total),
              [values] "+l"(values), [weights] "+l"(weights)
            : [odd_end] "h"(weights + (depth & 3)), [end] "h"(weights + depth)
            : "r4", "r5", "cc", "memory");
    uint32_t rest = sums[0] - LIFT * total;
    sums[0] = a + rest, sums[1] = b + rest, sums[2] = c + rest, sums[3] = d + rest;
}

#else

enum { LIFT = 0 };

INLINE void add_products(uint32_t sums[TILE], const int16_t *values, int32_t weight) {
#pragma GCC unroll 4
    for (int32_t lane = 0; lane < TILE; lane++) {
        sums[lane] += values[lane] * weight;
        SETTLE(sums[lane]);
    }
}

INLINE void accumulate(uint32_t sums[TILE], const int16_t *values, const int8_t *weights,
                       int32_t depth) {
    const int8_t *end = weights + depth;
    sums[1] = sums[2] = sums[3] = sums[0];
    for (int32_t odd = depth & 7; odd; odd--, values += TILE)
        add_products(sums, values, *weights++);
    for (; weights != end; weights += 8, values += 8 * TILE)
#pragma GCC unroll 8
        for (int32_t i = 0; i < 8; i++) add_products(sums, values + i * TILE, weights[i]);
}

#endif

INLINE void widen(const int8_t *from, int32_t zero_point, int16_t *to) {
    *to = *from + (LIFT - zero_point);
}

INLINE void clear_rest(int16_t *to, int32_t head) { (void)to, (void)head; }

// `accumulate` takes the bias in the first sum.
NOINLINE void multiply(const Tile *tile) {
    const Conv *c = tile->conv;
    const int8_t *weights = c->weights;
    for (int32_t o = 0; o < c->out_channels; o++, weights += tile->depth) {
        uint32_t sums[TILE];
        sums[0] = bias_of(c, o);
        accumulate(sums, tile->columns, weights, tile->depth);
        store_outputs(tile, o, sums);
    }
}
