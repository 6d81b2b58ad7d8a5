// A tile's multiplications on a Cortex-M0+: two pixels in each, and 11 instructions for 4 products.
//
// A word holds one pixel's value plus 65536 times another's. Both products fit in 16 bits, so the
// upper one is the word's product, shifted and rounded. The lower ones are what is left of the sum
// of the whole products.
#include "../plain/outputs.h"
#include "../plain/span.h"

enum { CHUNK = 1, FEWEST_CHANNELS = 1, FEWEST_VALUES = 1 };

// An even lane clears the one after it.
INLINE void load_window(const Tile *tile, int32_t lane, const int8_t *from) {
    int32_t zero_point = tile->conv->in_zero_point, at = -tile->depth;
    int32_t *to = (int32_t *)tile->columns + lane / 2;
    from += tile->depth;
    if (lane & 1)
        for (; at; at++, to += 2) *to += (from[at] - zero_point) * 65536;
    else
        for (; at; at++, to += 2) *to = from[at] - zero_point;
}

ASSEMBLY void accumulate(uint32_t sums[TILE], const int16_t *values, const int8_t *weights,
                         int32_t depth) {
    __asm__(
        // r1 values, r2 weights, r3 a weight, r4-r5 two words, r6-r7 the upper pixels' sums, r12
        // and lr the sums of whole products, r0 the end of the weights.
        ".macro products at\n"
        "    ldrb r3, [r2, #\\at]\n"
        "    sxtb r3, r3\n"
        "    ldm  r1!, {r4, r5}\n"
        "    muls r4, r3\n"
        "    add  r12, r4\n"
        "    asrs r4, #16\n"
        "    adcs r6, r4\n"
        "    muls r5, r3\n"
        "    add  lr, r5\n"
        "    asrs r5, #16\n"
        "    adcs r7, r5\n"
        ".endm\n"

        "    push {r0, r4-r7, lr}\n"
        "    ldm  r0!, {r4, r6}\n"
        "    ldm  r0!, {r5, r7}\n"
        "    lsls r0, r6, #16\n"
        "    adds r4, r0\n"
        "    mov  r12, r4\n"
        "    lsls r0, r7, #16\n"
        "    adds r5, r0\n"
        "    mov  lr, r5\n"
        "    adds r0, r2, r3\n"
        // The loop is unrolled for eight weights, and entered so as to end with them.
        "    negs r3, r3\n"
        "    movs r4, #7\n"
        "    ands r3, r4\n"
        "    subs r2, r3\n"
        "    movs r4, #:lower0_7:((2f - 1f) / 8)\n"
        "    muls r3, r4\n"
        "    add  pc, r3\n"
        "    nop\n"
        "1:  .irp at, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    products \\at\n"
        "    .endr\n"
        "2:  adds r2, #8\n"
        "    cmp  r2, r0\n"
        "    bne  1b\n"

        "    lsls r0, r6, #16\n"
        "    mov  r4, r12\n"
        "    subs r4, r0\n"
        "    lsls r0, r7, #16\n"
        "    mov  r5, lr\n"
        "    subs r5, r0\n"
        "    pop  {r0}\n"
        "    stm  r0!, {r4, r6}\n"
        "    stm  r0!, {r5, r7}\n"
        "    pop  {r4-r7, pc}\n"
        ".purgem products\n");
}

INLINE void add_filter(const Tile *tile, const int8_t *weights, uint32_t sums[TILE]) {
    accumulate(sums, tile->columns, weights, tile->depth);
}

NOINLINE void multiply(const Tile *tile) {
    const Conv *c = tile->conv;
    const int8_t *weights = c->weights;
    Doubled limits = doubled_limits(c);
    for (int32_t o = 0; o < c->out_channels; o++, weights += tile->depth) {
        uint32_t bias = bias_of(c, o), sums[TILE] = {bias, bias, bias, bias};
        add_filter(tile, weights, sums);
        Shrink by;
        if (!find_shrink(&by, c, o)) {
            store_outputs(tile, o, sums);
            continue;
        }
#pragma GCC unroll 4
        for (int32_t lane = TILE - 1; lane >= 0; lane--)
            tile->outs[lane][o] = (int8_t)shrunk(sums[lane], &by, &limits);
    }
}
