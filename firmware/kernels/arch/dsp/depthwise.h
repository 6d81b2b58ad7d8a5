// A depthwise sweep with Arm's DSP extension: 13 instructions for two taps of four channels.
//
// Taps are paired from the end of the list, so the first may be paired with the spare one before
// it. A run that has only one tap of a pair takes that alone.
#include <arm_acle.h>

enum { LANES = 4 };
#define ARRANGES

#include "../sweep.h"
#include "outputs.h"

// In the order that the sweep loads it.
typedef struct {
    int32_t twice_multipliers[LANES];
    int32_t lowers_negatives;  // see outputs.h
    int32_t advance;
    int32_t factors[LANES];
    int32_t zero_point;
    int8_t *out;
    int32_t out_step;
    int8_t *out_end;
    const Tap *first;
    int32_t in_offsets;  // minus the zero point, in both halves
    int32_t bias[LANES];
    uintptr_t start, after_tail, way_in;  // the code for a pixel's first taps, and for the next
    const Tap *list_end;
} Lanes;
_Static_assert(offsetof(Lanes, advance) == 20 && offsetof(Lanes, out) == 44 &&
                   offsetof(Lanes, first) == 56 && offsetof(Lanes, start) == 80 &&
                   offsetof(Lanes, way_in) == 88 && offsetof(Lanes, list_end) == 92,
               "the sweep has these offsets written out");
_Static_assert(offsetof(Run, first) == 0 && offsetof(Run, end) == 4 && offsetof(Run, offset) == 8 &&
                   offsetof(Run, out) == 12 && offsetof(Run, pixels) == 16 &&
                   offsetof(Run, advance) == 20 && offsetof(Run, out_step) == 24 &&
                   offsetof(Run, shared) == 28,
               "the sweep loads these with one instruction");
_Static_assert(sizeof(Tap) == 12 && offsetof(Tap, weights) == 4, "and a pair of taps with another");

// In the order 0, 2, 1, 3.
INLINE void load_weights(Tap *tap, const int8_t *weights) {
    int32_t word = load32(weights);
    ((int32_t *)tap->weights)[0] = __sxtb16(word);
    ((int32_t *)tap->weights)[1] = __sxtb16(__ror(word, 8));
}

// Gives each word of a pair both weights of one lane.
INLINE void arrange(Lanes *lanes, Tap *taps, Tap *end) {
    lanes->list_end = end;
    for (; end > taps; end -= 2) {
        uint32_t *a = (uint32_t *)end[-2].weights, *b = (uint32_t *)end[-1].weights;
        uint32_t a_even = a[0], a_odd = a[1], b_even = b[0], b_odd = b[1];
        a[0] = (a_even & 0xFFFF) | b_even << 16, a[1] = (a_odd & 0xFFFF) | b_odd << 16;
        b[0] = a_even >> 16 | (b_even & 0xFFFF0000), b[1] = a_odd >> 16 | (b_odd & 0xFFFF0000);
    }
}

INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    int32_t step = c->per_channel;
    const int32_t *multiplier = c->multipliers + channel * step;
    const int8_t *shift = c->shifts + channel * step;
    bool can_tip = true;
#pragma GCC unroll 4
    for (int32_t i = 0; i < LANES; i++) {
        int32_t right = -shift[i * step];
        if (right < 2 || right > LONGEST_TIPPED_SHIFT) {
            if (right < 1) return false;
            can_tip = false;
        }
        lanes->twice_multipliers[i] = (int32_t)(2u * multiplier[i * step]);
        lanes->factors[i] = INT32_MIN >> (right - 1);
    }
    lanes->lowers_negatives = !drops_negatives(c) && !can_tip;
    if (!drops_negatives(c) && can_tip)
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++) lanes->factors[i]--;
#pragma GCC unroll 4
    for (int32_t i = 0; i < LANES; i++) lanes->bias[i] = bias_of(c, channel + i);
    lanes->zero_point = c->out_zero_point;
    lanes->in_offsets = (uint16_t)-c->in_zero_point * 0x10001u;
    return true;
}

// A pixel takes first the lone tap at the end of its run, if there is one, then that at the start,
// and then the whole pairs.
ASSEMBLY void sweep(Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    __asm__(
        // r0 offset, r1 tap, r2-r7 a pair, r8 in_offsets, r9-r12 sums, lr in `lanes` or spare.
        // On the stack: the end of the whole pairs, and `lanes`.
        ".macro two_lanes values, first_sum, first_weights, second_sum, second_weights\n"
        "    sxtab16 r2, r8, \\values\n"
        "    sxtab16 \\values, r8, \\values, ror #8\n"
        "    smlad   \\first_sum, r2, \\first_weights, \\first_sum\n"
        "    smlad   \\second_sum, \\values, \\second_weights, \\second_sum\n"
        ".endm\n"
        ".macro lone_tap in, half\n"
        "    ldr     r5, [\\in, r0]\n"
        "    sxtab16 r2, r8, r5\n"
        "    sxtab16 r5, r8, r5, ror #8\n"
        "    smlab\\half r9, r2, r3, r9\n"
        "    smlat\\half r11, r2, r6, r11\n"
        "    smlab\\half r10, r5, r4, r10\n"
        "    smlat\\half r12, r5, r7, r12\n"
        ".endm\n"
        ".macro output sum, factor, lane\n"
        "    smmlsr  \\sum, \\sum, \\factor, r5\n"
        "    ssat    \\sum, #8, \\sum\n"
        "    strb    \\sum, [r6, #\\lane]\n"
        ".endm\n"

        "    push    {r0, r4-r11, lr}\n"
        "    add     lr, r0, #56\n"
        "    ldm     r1, {r1, r4-r10}\n"  // first, end, offset, out, pixels, advance, step, shared
        "    str     r8, [r0, #20]\n"
        "    adds    r0, r5, r2\n"
        "    add     r6, r3\n"
        "    mla     r11, r7, r9, r6\n"
        "    stmdb   lr, {r6, r9, r11}\n"
        "    adr.w   r2, 8f + 1\n"
        "    cmp     r10, #0\n"
        "    bne     0f\n"
        // A tap has 12 bytes, so bit 2 of a distance tells whether it is an odd number of taps.
        "    ldr     r7, [lr, #36]\n"
        "    subs    r6, r7, r4\n"
        "    ands    r6, #4\n"
        "    it      ne\n"
        "    subne   r4, #12\n"
        "    subs    r7, r7, r1\n"
        "    lsls    r7, #29\n"
        "    it      mi\n"
        "    addmi   r1, #12\n"
        "    subs    r2, r4, r1\n"
        "    bmi     9f\n"
        // The loop is unrolled for four pairs, and entered so as to end with the run.
        "    adr.w   r5, 3f + 1\n"
        "    beq     10f\n"
        "    ubfx    r2, r2, #3, #2\n"
        "    movw    r3, #:lower16:((3f - 2f) / 4)\n"
        "    adr.w   r5, 2f + 1\n"
        "    mla     r5, r2, r3, r5\n"
        "10: mov     r2, r5\n"
        "    cmp     r7, #0\n"
        "    itt     mi\n"
        "    submi   r1, #24\n"
        "    adrmi.w r2, 1f + 1\n"
        "    strd    r2, r5, [lr, #28]\n"
        "    cbz     r6, 0f\n"
        "    adr.w   r2, 6f + 1\n"
        "0:  str     r1, [lr]\n"
        "    str     r2, [lr, #24]\n"
        "    push    {r4}\n"
        "    ldm     lr, {r1, r8-r12, pc}\n"

        // No tap at all, at a place within a pair.
        "9:  mov     r1, r4\n"
        "    adr.w   r2, 3f + 1\n"
        "    b       0b\n"

        "6:  ldr     r2, [sp]\n"
        "    ldm     r2, {r2-r7}\n"
        "    lone_tap r2, b\n"
        "    ldr     pc, [lr, #28]\n"
        "1:  ldm     r1!, {r2-r7}\n"
        "    lone_tap r5, t\n"
        "    ldr     pc, [lr, #32]\n"
        "2:  .rept 4\n"
        "    ldm     r1!, {r2-r7}\n"
        "    ldr     r2, [r2, r0]\n"
        "    ldr     r5, [r5, r0]\n"
        "    pkhbt   lr, r2, r5, lsl #16\n"
        "    pkhtb   r5, r5, r2, asr #16\n"
        "    two_lanes lr, r9, r3, r10, r4\n"
        "    two_lanes r5, r11, r6, r12, r7\n"
        "    .endr\n"
        "3:  ldrd    r2, lr, [sp]\n"
        "    cmp     r1, r2\n"
        "    bne     2b\n"

        "4:  ldm     lr!, {r1-r6}\n"
        "    smmlar  r9, r9, r1, r9\n"
        "    smmlar  r10, r10, r2, r10\n"
        "    smmlar  r11, r11, r3, r11\n"
        "    smmlar  r12, r12, r4, r12\n"
        "    add     r0, r6\n"
        "    cbnz    r5, 11f\n"
        "5:  ldm     lr!, {r1-r8}\n"
        "    output  r9, r1, 0\n"
        "    output  r10, r2, 1\n"
        "    output  r11, r3, 2\n"
        "    output  r12, r4, 3\n"
        "    add     r6, r7\n"
        "    str     r6, [lr, #-12]\n"
        "    cmp     r6, r8\n"
        "    it      ne\n"
        "    ldmne   lr, {r1, r8-r12, pc}\n"
        "    pop     {r0, r1, r4-r11, pc}\n"

        "11: .irp sum, r9, r10, r11, r12\n"
        "    add     \\sum, \\sum, \\sum, asr #31\n"
        "    .endr\n"
        "    b       5b\n"

        // All four lanes read one input, and the taps are not paired.
        "8:  ldrd    r2, lr, [sp]\n"
        "    b       12f\n"
        "7:  ldm     r1!, {r4, r5, r6}\n"
        "    ldrsb   r4, [r4, r0]\n"
        "    add     r4, r8\n"
        "    smlabb  r9, r4, r5, r9\n"
        "    smlabt  r11, r4, r5, r11\n"
        "    smlabb  r10, r4, r6, r10\n"
        "    smlabt  r12, r4, r6, r12\n"
        "12: cmp     r1, r2\n"
        "    bne     7b\n"
        "    b       4b\n"
        ".irp name, two_lanes, lone_tap, output\n"
        ".purgem \\name\n"
        ".endr\n");
}
