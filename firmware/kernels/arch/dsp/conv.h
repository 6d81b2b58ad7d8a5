// A tile's multiplications with Arm's DSP extension: 25 instructions for 32 products.
//
// SXTB16 widens the even or the odd bytes of a word, so a chunk is kept in the order 0, 2, 1, 3.
#include <arm_acle.h>

#include "../tile.h"
#include "outputs.h"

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

#include "../widened.h"

#define LOADS_ADJACENT

INLINE void load_adjacent(const Tile *tile, int16_t *to, const int8_t *from, ptrdiff_t step,
                          int32_t count) {
    __asm__ volatile(".macro two_pixels\n"
                     "    sxtab16 r4, %[offsets], r5\n"
                     "    sxtab16 r5, %[offsets], r5, ror #8\n"
                     "    sxtab16 r6, %[offsets], r8\n"
                     "    sxtab16 r8, %[offsets], r8, ror #8\n"
                     "    stm     %[to]!, {r4-r6, r8}\n"
                     ".endm\n"
                     "1:  ldr     r8, [%[from], %[step]]\n"
                     "    ldr     r5, [%[from]], #4\n"
                     "    two_pixels\n"
                     "    ldr     r5, [%[from], %[third]]\n"
                     "    ldr     r8, [%[from], %[fourth]]\n"
                     "    two_pixels\n"
                     "    cmp     %[from], %[end]\n"
                     "    bne     1b\n"
                     ".purgem two_pixels\n"
                     : [from] "+&r"(from), [to] "+&r"(to)
                     : [end] "r"(from + count), [step] "r"(step),
                       [third] "r"(2 * step - CHUNK), [fourth] "r"(3 * step - CHUNK),
                       [offsets] "r"((uint16_t)-tile->conv->in_zero_point * 0x10001u)
                     : "r4", "r5", "r6", "r8", "cc", "memory");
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
    const int32_t *multipliers;
    const int8_t *shifts;
    int32_t scale_mask;  // 0 makes every channel share one scale
    Rounding rounding;
    int32_t channel;
    int32_t zero_point;
    int8_t *outs[TILE];
    const int16_t *columns;
    int32_t head;
    const void *bias;
    uintptr_t start, way_in;  // the code for the first chunks, and for the pair after them
    const int16_t *columns_end;
    const int8_t *weights;
} TileJob;
_Static_assert(sizeof(TileJob) <= sizeof(((Tile *)0)->notes), "it lives there");
_Static_assert(offsetof(TileJob, channel) == 24 && offsetof(TileJob, columns) == 48 &&
                   offsetof(TileJob, way_in) == 64 && offsetof(TileJob, columns_end) == 68 &&
                   offsetof(TileJob, weights) == 72,
               "multiply_channels has these offsets written out");

// Places in multiply_channels. Each head begins by loading the bias.
void head_of_one(void), head_of_two(void), pairs(void), pairs_end(void);
enum { UNROLLED_PAIRS = 4, BIAS_LOAD_BYTES = 4 };

// Makes the channels from `channel` on, and returns 0. It stops at one whose shift is not to the
// right, and returns that channel, with its sums.
ASSEMBLY int32_t multiply_channels(TileJob *job, int32_t channel, uint32_t sums[TILE]) {
    __asm__(
        // r1 weights, r2 columns, r3-r4 a chunk of weights, r0, r5-r8 and lr values, r9-r12 sums.
        // On the stack: the end of the columns, the job, and where the sums would go.
        ".macro split\n"
        "    sxtb16 r4, r3\n"
        "    sxtb16 r3, r3, ror #8\n"
        ".endm\n"
        ".macro pixel sum, from, even, odd\n"
        "    smlad  \\sum, \\even, r4, \\from\n"
        "    smlad  \\sum, \\odd, r3, \\sum\n"
        ".endm\n"
        ".macro three_pixels from0, from1, from2\n"
        "    split\n"
        "    ldm    r2!, {r0, r5-r8, lr}\n"
        "    smlad  r9, r0, r4, \\from0\n"
        "    smlad  r10, r6, r4, \\from1\n"
        "    smlad  r11, r8, r4, \\from2\n"
        "    smlad  r9, r5, r3, r9\n"
        "    smlad  r10, r7, r3, r10\n"
        "    smlad  r11, lr, r3, r11\n"
        ".endm\n"
        ".macro rest_of_pair\n"
        "    ldm    r2!, {r0, r5-r8, lr}\n"
        "    pixel  r12, r12, r0, r5\n"
        "    ldr    r3, [r1], #4\n"
        "    split\n"
        "    pixel  r9, r9, r6, r7\n"
        "    pixel  r10, r10, r8, lr\n"
        "    ldm    r2!, {r0, r5-r7}\n"
        "    pixel  r11, r11, r0, r5\n"
        "    pixel  r12, r12, r6, r7\n"
        ".endm\n"
        ".macro first_chunk\n"
        "    ldr.w  r12, [r12, lr, lsl #2]\n"
        "    ldr    r3, [r1]\n"
        "    add    r1, r4\n"
        "    three_pixels r12, r12, r12\n"
        ".endm\n"
        ".macro each_sum_times_multiplier\n"
        "    .irp sum, r9, r10, r11, r12\n"
        "    smmlar \\sum, \\sum, r2, \\sum\n"
        "    .endr\n"
        ".endm\n"
        ".macro output sum, out\n"
        "    smmlsr \\sum, \\sum, r3, r4\n"
        "    ssat   \\sum, #8, \\sum\n"
        "    strb   \\sum, [\\out, lr]\n"
        ".endm\n"

        "    push   {r2, r4-r11, lr}\n"
        "    mov    lr, r1\n"
        "    ldrd   r3, r1, [r0, #68]\n"
        "    ldr    r2, [r0, #64]\n"
        "    push   {r0, r2}\n"
        "    push   {r3}\n"
        "    adds   r0, #48\n"
        "    b      4f\n"

        ".thumb_func\n"
        "head_of_one:\n"
        "    first_chunk\n"
        "    ldm    r2!, {r0, r5}\n"
        "    pixel  r12, r12, r0, r5\n"
        "    ldr    pc, [sp, #8]\n"
        ".thumb_func\n"
        "head_of_two:\n"
        "    first_chunk\n"
        "    rest_of_pair\n"
        "    ldr    pc, [sp, #8]\n"
        ".thumb_func\n"
        "pairs:\n"
        "1:  .rept 4\n"
        "    ldr    r3, [r1], #4\n"
        "    three_pixels r9, r10, r11\n"
        "    rest_of_pair\n"
        "    .endr\n"
        ".thumb_func\n"
        "pairs_end:\n"
        "    ldrd   r3, r0, [sp]\n"
        "    cmp    r2, r3\n"
        "    bne    1b\n"

        "    ldm    r0!, {r2-r7, lr}\n"
        "    and    r4, r4, lr\n"
        "    ldr    r2, [r2, r4, lsl #2]\n"
        "    ldrsb  r3, [r3, r4]\n"
        "    lsls   r2, #1\n"
        "    subs   r3, r5, r3\n"
        "    cmp    r3, r6\n"
        "    bhi    6f\n"
        "    asr    r3, r7, r3\n"
        "    each_sum_times_multiplier\n"
        "3:  ldm    r0!, {r4-r8}\n"
        "    output r12, r8\n"
        "    output r11, r7\n"
        "    output r10, r6\n"
        "    output r9, r5\n"
        "    adds   lr, #1\n"
        "    beq    5f\n"
        "4:  str    lr, [r0, #-24]\n"
        "    ldm    r0, {r2, r4, r12, pc}\n"

        "5:  mov    r0, lr\n"
        "    add    sp, #16\n"
        "    pop    {r4-r11, pc}\n"

        // A shift to the right that `rounding` does not cover.
        "6:  adds   r3, #1\n"
        "    bmi    7f\n"
        "    each_sum_times_multiplier\n"
        "    .irp sum, r9, r10, r11, r12\n"
        "    add    \\sum, \\sum, \\sum, asr #31\n"
        "    .endr\n"
        "    mov    r2, #0x80000000\n"
        "    asr    r3, r2, r3\n"
        "    b      3b\n"

        "7:  str    r1, [r0, #72 - 28]\n"
        "    ldr    r0, [sp, #12]\n"
        "    stm    r0, {r9-r12}\n"
        "    b      5b\n"
        ".irp name, split, pixel, three_pixels, rest_of_pair, first_chunk, output\n"
        ".purgem \\name\n"
        ".endr\n");
}

NOINLINE void start_job(TileJob *job, const Tile *tile, const void *bias) {
    const Conv *c = tile->conv;
    int32_t count = c->out_channels, later_pairs = (tile->chunks - 1) >> 1;
    job->multipliers = c->multipliers + table_index(c, count);
    job->shifts = c->shifts + table_index(c, count);
    job->scale_mask = -c->per_channel;
    job->rounding = rounding_of(c);
    job->zero_point = c->out_zero_point;
    job->columns = tile->columns;
    job->head = tile->head;
    job->bias = bias ? (const uint8_t *)bias + 4 * count : NULL;
    job->start = (uintptr_t)(tile->chunks & 1 ? head_of_one : head_of_two);
    if (!bias) job->start += BIAS_LOAD_BYTES;
    uintptr_t pair_bytes = ((uintptr_t)pairs_end - (uintptr_t)pairs) / UNROLLED_PAIRS;
    job->way_in = (uintptr_t)pairs_end - (uint32_t)later_pairs % UNROLLED_PAIRS * pair_bytes;
    job->columns_end = tile->columns + tile->chunks * TILE * CHUNK;
}

NOINLINE void multiply(Tile *tile) {
    TileJob *job = (TileJob *)tile->notes;
    const Conv *c = tile->conv;
    if (!tile->notes[0]) start_job(job, tile, c->bias);
    int32_t count = c->out_channels;
#pragma GCC unroll 4
    for (int32_t lane = 0; lane < TILE; lane++) job->outs[lane] = tile->outs[lane] + count;
    job->weights = c->weights;
    uint32_t sums[TILE];
    for (int32_t o = -count; o && (o = multiply_channels(job, o, sums)); o++)
        store_outputs(tile, count + o, sums);
}

// As the last channel of a layer with no bias, whose shift makes multiply_channels give its sums.
INLINE void add_filter(Tile *tile, const int8_t *weights, uint32_t sums[TILE]) {
    static const int32_t no_shift = 0;
    TileJob *job = (TileJob *)tile->notes;
    if (!tile->notes[0]) {
        start_job(job, tile, NULL);
        job->multipliers = &no_shift, job->shifts = (const int8_t *)&no_shift, job->scale_mask = 0;
    }
    job->weights = weights;
    uint32_t more[TILE];
    multiply_channels(job, -1, more);
#pragma GCC unroll 4
    for (int32_t lane = 0; lane < TILE; lane++) sums[lane] += more[lane];
}
