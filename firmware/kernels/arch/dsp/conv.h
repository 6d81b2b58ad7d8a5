// A tile's multiplications with Arm's DSP extension: 13 instructions for 16 products.
//
// SXTB16 widens the even or the odd bytes of a word, so a chunk is kept in the order 0, 2, 1, 3.
#include <arm_acle.h>

#include "../tile.h"

enum { CHUNK = 4, SPAN = 4, FEWEST_CHANNELS = 1 };

INLINE void widen(const int8_t *from, int32_t zero_point, int16_t *to) {
    int32_t word = load32(from), offsets = (uint16_t)-zero_point * 0x10001u;
    ((int32_t *)to)[0] = __sxtab16(offsets, word);
    ((int32_t *)to)[1] = __sxtab16(offsets, __ror(word, 8));
}

INLINE void clear_rest(int16_t *to, int32_t head) {
    to[3] = 0;
    if (head < 3) to[1] = 0;
    if (head < 2) to[2] = 0;
}

INLINE uint32_t add_products(uint32_t sum, int32_t even, int32_t odd, const int8_t *weights) {
    int32_t word = load32(weights);
    sum = __smlad(odd, __sxtb16(__ror(word, 8)), __smlad(even, __sxtb16(word), sum));
    SETTLE(sum);
    return sum;
}

INLINE void add_span(uint32_t sums[3], const int8_t *values, int32_t zero_point, const int8_t *a,
                     const int8_t *b, const int8_t *c) {
    int32_t halves[2];
    widen(values, zero_point, (int16_t *)halves);
    sums[0] = add_products(sums[0], halves[0], halves[1], a);
    sums[1] = add_products(sums[1], halves[0], halves[1], b);
    sums[2] = add_products(sums[2], halves[0], halves[1], c);
}

// What multiply_channels works from, in the order that it loads it. The channel counts up to 0,
// so the pointers that it indexes are to the ends of their arrays.
typedef struct {
    const int16_t *columns;
    const void *bias;
    int32_t bias_mask, head;  // a mask of 0 makes every channel share one value
    const int32_t *multipliers;
    const int8_t *shifts;
    int32_t scale_mask, twice_zero_point_and_1;
    int8_t *outs[TILE];
    const int16_t *columns_end;
    int32_t chunks_after_head;
    const int8_t *weights;
    uintptr_t way_in;  // where the unrolled loop is entered
    uint32_t sums[TILE];
} TileJob;
_Static_assert(offsetof(TileJob, multipliers) == 16 && offsetof(TileJob, columns_end) == 48 &&
                   offsetof(TileJob, weights) == 56 && offsetof(TileJob, sums) == 64,
               "multiply_channels has these offsets written out");

// Makes the channels from `channel` on, and returns 0. It stops at one whose right shift is not
// within 1..21, and returns that channel, with its sums in the job.
//
// SMMLAR of twice the sum does the first rounding. Its addend holds the zero point and the half
// for the second, and one is taken off a negative sum to round that half away from zero. Where
// the doubling saturates, so does the output.
ASSEMBLY int32_t multiply_channels(TileJob *job, int32_t channel) {
    __asm__(
        // r0 job, r1 weights, r2 columns, r3-r4 a chunk of weights, r5-r8 values, r9-r12 sums
        ".macro products from0, from1, from2, from3\n"
        "    sxtb16 r4, r3\n"
        "    sxtb16 r3, r3, ror #8\n"
        "    ldm    r2!, {r5-r8}\n"
        "    smlad  r9, r5, r4, \\from0\n"
        "    smlad  r10, r7, r4, \\from1\n"
        "    smlad  r9, r6, r3, r9\n"
        "    smlad  r10, r8, r3, r10\n"
        "    ldm    r2!, {r5-r8}\n"
        "    smlad  r11, r5, r4, \\from2\n"
        "    smlad  r12, r7, r4, \\from3\n"
        "    smlad  r11, r6, r3, r11\n"
        "    smlad  r12, r8, r3, r12\n"
        ".endm\n"
        ".macro output sum, out\n"
        "    qadd   r2, \\sum, \\sum\n"
        "    smmlar r2, r2, r3, r6\n"
        "    add    r2, r2, \\sum, asr #31\n"
        "    asrs   r2, r4\n"
        "    ssat   r2, #8, r2\n"
        "    strb   r2, [\\out, lr]\n"
        ".endm\n"

        "    push   {r4-r11, lr}\n"
        "    mov    lr, r1\n"
        "    ldrd   r2, r1, [r0, #52]\n"
        "    adr.w  r3, 3f\n"
        "    and    r2, r2, #3\n"
        "    movw   r4, #:lower16:((3f - 2f) / 4)\n"
        "    mls    r3, r2, r4, r3\n"
        "    adds   r3, #1\n"
        "    str    r3, [r0, #60]\n"

        "1:  ldm    r0, {r2, r5, r6, r7}\n"
        "    and    r6, r6, lr\n"
        "    ldr    r12, [r5, r6, lsl #2]\n"
        "    ldr    r3, [r1]\n"
        "    add    r1, r7\n"
        "    products r12, r12, r12, r12\n"
        "    ldr    pc, [r0, #60]\n"
        "2:  .rept 4\n"
        "    ldr    r3, [r1], #4\n"
        "    products r9, r10, r11, r12\n"
        "    .endr\n"
        "3:  ldr    r3, [r0, #48]\n"
        "    cmp    r2, r3\n"
        "    bne    2b\n"

        "    add    r8, r0, #16\n"
        "    ldm    r8!, {r3-r6}\n"
        "    and    r5, r5, lr\n"
        "    ldr    r3, [r3, r5, lsl #2]\n"
        "    ldrsb  r4, [r4, r5]\n"
        "    mvns   r4, r4\n"
        "    cmp    r4, #20\n"
        "    bhi    5f\n"
        "    lsls   r6, r4\n"
        "    adds   r4, #1\n"
        "    ldrd   r5, r7, [r8, #8]\n"
        "    output r12, r7\n"
        "    output r11, r5\n"
        "    ldrd   r5, r7, [r8]\n"
        "    output r10, r7\n"
        "    output r9, r5\n"
        "    adds   lr, #1\n"
        "    bne    1b\n"
        "4:  mov    r0, lr\n"
        "    pop    {r4-r11, pc}\n"

        "5:  str    r1, [r0, #56]\n"
        "    adds   r0, #64\n"
        "    stm    r0, {r9-r12}\n"
        "    b      4b\n"
        ".purgem products\n"
        ".purgem output\n");
}

NOINLINE void multiply(const Tile *tile) {
    static const int32_t no_bias = 0;
    const Conv *c = tile->conv;
    int32_t count = c->out_channels;
    TileJob job;
    job.columns = tile->columns;
    job.bias = c->bias ? (const void *)((const uint8_t *)c->bias + 4 * count) : &no_bias;
    job.bias_mask = c->bias ? -1 : 0;
    job.head = tile->head;
    job.multipliers = c->multipliers + table_index(c, count);
    job.shifts = c->shifts + table_index(c, count);
    job.scale_mask = -c->per_channel;
    job.twice_zero_point_and_1 = 2 * c->out_zero_point + 1;
#pragma GCC unroll 4
    for (int32_t lane = 0; lane < TILE; lane++) job.outs[lane] = tile->outs[lane] + count;
    job.columns_end = tile->columns + tile->chunks * TILE * CHUNK;
    job.chunks_after_head = tile->chunks - 1;
    job.weights = c->weights;
    for (int32_t o = -count; o && (o = multiply_channels(&job, o)); o++)
        store_outputs(tile, count + o, job.sums);
}
