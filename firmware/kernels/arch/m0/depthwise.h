// A depthwise sweep on a Cortex-M0+: 7 instructions for a tap of two channels.
enum { LANES = 2 };
#define WEIGHT int32_t

#include "../sweep.h"
#include "../plain/lanes.h"

INLINE void load_weights(Tap *tap, const int8_t *weights) {
    tap->weights[0] = weights[0], tap->weights[1] = weights[1];
}

// In the order that add_taps loads it.
typedef struct {
    const Tap *first, *end;
    uint32_t bias[LANES];
    int32_t spread;  // from one lane's input to the other's
} Stretch;
_Static_assert(sizeof(Tap) == 12 && offsetof(Tap, weights) == 4 && offsetof(Stretch, spread) == 16,
               "see the assembly");

// The two sums, as the halves of one result, so that both come back in registers.
ASSEMBLY uint64_t add_taps(const Stretch *stretch, ptrdiff_t offset) {
    __asm__(
        // r2 tap, r3-r5 what it holds, r1 and r6 the lanes' offsets, r7 the end, r12 and lr sums
        ".macro tap_of_two\n"
        "    ldm   r2!, {r3-r5}\n"
        "    ldrsb r0, [r3, r1]\n"
        "    muls  r0, r4\n"
        "    add   r12, r0\n"
        "    ldrsb r0, [r3, r6]\n"
        "    muls  r0, r5\n"
        "    add   lr, r0\n"
        ".endm\n"

        "    push  {r4-r7, lr}\n"
        "    ldm   r0!, {r2-r6}\n"
        "    movs  r7, r3\n"
        "    mov   r12, r4\n"
        "    mov   lr, r5\n"
        "    adds  r6, r1\n"
        // Nine taps of 12 bytes at a time, while there are that many.
        "    subs  r3, r2\n"
        "    cmp   r3, #9 * 12\n"
        "    blo   3f\n"
        "1:  .rept 9\n"
        "    tap_of_two\n"
        "    .endr\n"
        "    subs  r3, r7, r2\n"
        "    beq   4f\n"
        "    cmp   r3, #9 * 12\n"
        "    bhs   1b\n"
        "2:  tap_of_two\n"
        "3:  cmp   r2, r7\n"
        "    bne   2b\n"
        "4:  mov   r0, r12\n"
        "    mov   r1, lr\n"
        "    pop   {r4-r7, pc}\n"
        ".purgem tap_of_two\n");
}

NOINLINE void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    Stretch stretch = {run->first, run->end, .spread = !run->shared};
    find_bias(stretch.bias, lanes, run);
    ptrdiff_t offset = run->offset + in_channel;
    int8_t *out = run->out + channel;
    for (int32_t left = run->pixels; left; left--, offset += run->advance, out += run->out_step) {
        uint64_t sums = add_taps(&stretch, offset);
        out[0] = (int8_t)shrunk((int32_t)sums, &lanes->shrinks[0], &lanes->limits);
        out[1] = (int8_t)shrunk((int32_t)(sums >> 32), &lanes->shrinks[1], &lanes->limits);
    }
}
