// A tile's multiplications with MAC16, which has one accumulator and multiplies as it loads.
//
// Eight weights wait in registers while each pixel's chunk streams by: 57 instructions for 32
// products.
#include "../plain/span.h"
#include "outputs.h"

enum { CHUNK = 8, FEWEST_CHANNELS = 1 };

// Four words, which travel to a function and back in registers.
typedef struct {
    uint32_t a, b, c, d;
} Sums;

// It needs every register, which GCC will not give to inline assembly. It loads one word past the
// last chunk, where the scratch space has the window. `chunks` is not 0.
Sums accumulate(Sums sums, const int16_t *values, const int8_t *weights, int32_t chunks);
__asm__("function accumulate\n"
        "    entry sp, 32\n"
        "    l32i a8, sp, 32\n"
        "    addi a6, a6, -4\n"
        "    load_pair 0, a6\n"
        "    loop a8, 1f\n"
        "    .irp w, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    l8ui a\\w, a7, \\w - 8\n"
        "    sext a\\w, a\\w, 7\n"
        "    .endr\n"
        "    .irp sum, a2, a3, a4, a5\n"
        "    set_sum \\sum\n"
        "    add_low_and_load 0, a8, a6;  add_high 0, a9\n"
        "    add_low_and_load 1, a10, a6; add_high 1, a11\n"
        "    add_low_and_load 0, a12, a6; add_high 0, a13\n"
        "    add_low_and_load 1, a14, a6; add_high 1, a15\n"
        "    get_sum \\sum\n"
        "    .endr\n"
        "    addi a7, a7, 8\n"
        "1:  end_loop\n"
        "    retw\n");

INLINE void widen(const int8_t *from, int32_t zero_point, int16_t *to) {
    int32_t values[CHUNK];
#pragma GCC unroll 8
    for (int32_t i = 0; i < CHUNK; i++) {
        values[i] = from[i] - zero_point;
        HOLD(values[i]);
    }
#pragma GCC unroll 8
    for (int32_t i = 0; i < CHUNK; i++) to[i] = (int16_t)values[i];
}

INLINE void clear_rest(int16_t *to, int32_t head) {
    for (; head < CHUNK; head++) to[head] = 0;
}

#include "../widened.h"

INLINE Sums with_products(Sums s, const Tile *tile, const int8_t *weights) {
    if (tile->head == CHUNK) return accumulate(s, tile->columns, weights, tile->chunks);
    s = accumulate(s, tile->columns, weights, 1);
    if (tile->chunks == 1) return s;
    return accumulate(s, tile->columns + TILE * CHUNK, weights + tile->head, tile->chunks - 1);
}

INLINE void add_filter(const Tile *tile, const int8_t *weights, uint32_t sums[TILE]) {
    Sums s = with_products((Sums){sums[0], sums[1], sums[2], sums[3]}, tile, weights);
    sums[0] = s.a, sums[1] = s.b, sums[2] = s.c, sums[3] = s.d;
}

NOINLINE void multiply(const Tile *tile) {
    const Conv *c = tile->conv;
    const int8_t *weights = c->weights;
    Doubled limits = doubled_limits(c);
    for (int32_t o = 0; o < c->out_channels; o++, weights += tile->depth) {
        uint32_t bias = bias_of(c, o);
        Sums s = with_products((Sums){bias, bias, bias, bias}, tile, weights);
        Shrink by;
        if (!find_shrink(&by, c, o)) {
            store_outputs(tile, o, (uint32_t[]){s.a, s.b, s.c, s.d});
            continue;
        }
        s = (Sums){shrunk(s.a, &by, &limits), shrunk(s.b, &by, &limits), shrunk(s.c, &by, &limits),
                   shrunk(s.d, &by, &limits)};
        int8_t *to[] = {tile->outs[0] + o, tile->outs[1] + o, tile->outs[2] + o, tile->outs[3] + o};
        HOLD(s.a), HOLD(s.b), HOLD(s.c), HOLD(s.d);
        HOLD(to[0]), HOLD(to[1]), HOLD(to[2]), HOLD(to[3]);
        *to[3] = s.d, *to[2] = s.c, *to[1] = s.b, *to[0] = s.a;
    }
}
