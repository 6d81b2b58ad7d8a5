// A depthwise sweep with Arm's DSP extension: 8 instructions for a tap of four channels.
//
// Outputs are rounded as in conv.h, but here weights and biases are doubled beforehand.
#include <arm_acle.h>

enum { LANES = 4 };

#include "../sweep.h"

// In the order that the sweep loads it.
typedef struct {
    int32_t twice_bias[LANES];
    struct {
        int32_t multiplier, addend, right_shift;
    } scales[LANES];
    int32_t in_offsets;  // minus the zero point, in both halves
} Lanes;
_Static_assert(offsetof(Lanes, scales) == 16 && offsetof(Lanes, in_offsets) == 64,
               "the sweep has these offsets written out");

// In the order 0, 2, 1, 3.
INLINE void load_weights(Tap *tap, const int8_t *weights) {
    int32_t word = load32(weights), even = __sxtb16(word), odd = __sxtb16(__ror(word, 8));
    ((int32_t *)tap->weights)[0] = __sadd16(even, even);
    ((int32_t *)tap->weights)[1] = __sadd16(odd, odd);
}

// A doubled sum must fit: with these limits it stays below 2^31.
INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    if (c->kernel_height * c->kernel_width > 1 << 14) return false;
    int32_t twice_zero_point_and_1 = 2 * c->out_zero_point + 1, step = c->per_channel;
    const int32_t *multiplier = c->multipliers + channel * step;
    const int8_t *shift = c->shifts + channel * step;
    int32_t biases[LANES] = {0};
    if (c->bias) __builtin_memcpy(biases, (const uint8_t *)c->bias + 4 * channel, sizeof biases);
#pragma GCC unroll 4
    for (int32_t i = 0; i < LANES; i++) {
        uint32_t half = ~shift[i * step];
        if (half > 20 || biases[i] != __ssat(biases[i], 30)) return false;
        lanes->twice_bias[i] = 2 * biases[i];
        lanes->scales[i].multiplier = multiplier[i * step];
        lanes->scales[i].addend = (uint32_t)twice_zero_point_and_1 << half;
        lanes->scales[i].right_shift = half + 1;
    }
    lanes->in_offsets = (uint16_t)-c->in_zero_point * 0x10001u;
    return true;
}

ASSEMBLY void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    __asm__(
        // r0 lanes, r1 tap, r2 end of taps, r3 offset, r4-r7 a tap, r8 in_offsets, r9-r12 sums,
        // lr out. On the stack: the first tap, the way in, advance, out_step, the end of out.
        ".macro tap_of_four\n"
        "    ldm     r1!, {r4, r5, r6}\n"
        "    ldr     r4, [r4, r3]\n"
        "    sxtab16 r7, r8, r4\n"
        "    sxtab16 r4, r8, r4, ror #8\n"
        "    smlabb  r9, r7, r5, r9\n"
        "    smlatt  r11, r7, r5, r11\n"
        "    smlabb  r10, r4, r6, r10\n"
        "    smlatt  r12, r4, r6, r12\n"
        ".endm\n"
        ".macro output sum, lane\n"
        "    ldm     r1!, {r4, r5, r6}\n"
        "    smmlar  r4, \\sum, r4, r5\n"
        "    add     r4, r4, \\sum, asr #31\n"
        "    asrs    r4, r6\n"
        "    ssat    r4, #8, r4\n"
        "    strb    r4, [lr, #\\lane]\n"
        ".endm\n"

        "    push    {r4-r11, lr}\n"
        "    mov     r9, r2\n"
        "    mov     r10, r3\n"
        "    ldm     r1, {r1-r7, r12}\n"
        "    add     r3, r9\n"
        "    add     lr, r4, r10\n"
        "    mla     r8, r5, r7, lr\n"
        // The loop is unrolled for nine taps of 12 bytes, and entered so as to end with the list.
        "    subs    r4, r2, r1\n"
        "    movs    r5, #12\n"
        "    udiv    r4, r4, r5\n"
        "    cmp     r4, #9\n"
        "    bhi     8f\n"
        "7:  movw    r5, #:lower16:((3f - 2f) / 9)\n"
        "    adr.w   r10, 3f\n"
        "    mls     r5, r4, r5, r10\n"
        "    cmp     r12, #0\n"
        "    it      ne\n"
        "    adrne.w r5, 6f\n"
        "    adds    r5, #1\n"
        "    push    {r1, r5-r8}\n"
        "    ldr     r8, [r0, #64]\n"

        "1:  ldm     r0, {r9-r12}\n"
        "    ldm     sp, {r1, pc}\n"
        "2:  .rept 9\n"
        "    tap_of_four\n"
        "    .endr\n"
        "3:  cmp     r1, r2\n"
        "    bne     2b\n"
        "4:  add     r1, r0, #16\n"
        "    output  r9, 0\n"
        "    output  r10, 1\n"
        "    output  r11, 2\n"
        "    output  r12, 3\n"
        "    ldm     sp, {r1, r4-r7}\n"
        "    add     r3, r5\n"
        "    add     lr, r6\n"
        "    cmp     lr, r7\n"
        "    bne     1b\n"
        "    add     sp, #20\n"
        "    pop     {r4-r11, pc}\n"

        // All four lanes read one input.
        "5:  ldm     r1!, {r4, r5, r6}\n"
        "    ldrsb   r4, [r4, r3]\n"
        "    add     r4, r8\n"
        "    smlabb  r9, r4, r5, r9\n"
        "    smlabt  r11, r4, r5, r11\n"
        "    smlabb  r10, r4, r6, r10\n"
        "    smlabt  r12, r4, r6, r12\n"
        "6:  cmp     r1, r2\n"
        "    bne     5b\n"
        "    b       4b\n"

        "8:  subs    r4, #9\n"
        "    cmp     r4, #9\n"
        "    bhi     8b\n"
        "    b       7b\n"
        ".purgem tap_of_four\n"
        ".purgem output\n");
}
