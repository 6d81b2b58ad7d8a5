// A depthwise sweep on an ESP32.
//
// It has no load of a signed byte, but flipping a byte's top bit gives its value plus 128. After a
// ReLU that is the value less the zero point. Any other zero point is taken out of the bias.
enum { LANES = 4 };

#include "../sweep.h"
#include "outputs.h"

enum { LIFT = 128 };

typedef struct {
    int32_t excess;  // of a lifted value, over the same less the zero point
    Doubled limits;
    uint32_t bias[LANES];
    Shrink shrinks[LANES];
} Lanes;

INLINE void load_weights(Tap *tap, const int8_t *weights) {
    int32_t a = weights[0], b = weights[1], c = weights[2], d = weights[3];
    HOLD(a), HOLD(b), HOLD(c), HOLD(d);
    tap->weights[0] = a, tap->weights[1] = b, tap->weights[2] = c, tap->weights[3] = d;
}

INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    lanes->excess = LIFT + c->in_zero_point;
    lanes->limits = doubled_limits(c);
    for (int32_t i = 0; i < LANES; i++) {
        lanes->bias[i] = bias_of(c, channel + i);
        if (!find_shrink(&lanes->shrinks[i], c, channel + i)) return false;
    }
    return true;
}

INLINE int32_t lifted(const int8_t *at) { return XTENSA("xor", *(const uint8_t *)at, LIFT); }

INLINE void add_taps(uint32_t sums[LANES], const Tap *tap, const Tap *end, ptrdiff_t offset,
                     int32_t spread) {
    for (; tap != end; tap++) {
        const int8_t *in = tap->in + offset;
        HOLD(in);  // or each lane gets an addition of its own
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++)
            sums[i] += XTENSA("mull", lifted(in + i * spread), (int32_t)tap->weights[i]);
    }
}

#ifdef MAC16

enum { SIDE = 3, STRIP = 32, FEWEST_TO_SLIDE = 6 };

// Whether a run's windows are 3x3, each one column on from the last.
INLINE bool slides(const Run *run) {
    if (run->pixels < FEWEST_TO_SLIDE || run->end != run->first + SIDE * SIDE) return false;
    for (const Tap *tap = run->first; tap + SIDE != run->end; tap++)
        if (tap[SIDE].in - tap->in != run->advance) return false;
    return true;
}

// One channel's sums for `count` such windows. Each column is loaded once, and goes into the three
// windows that have it. The first two sums are of windows before the first, and mean nothing.
typedef struct {
    const int8_t *rows[SIDE];
    int32_t advance, count;
    uint32_t bias;
    int16_t weights[SIDE * SIDE];  // column by column
    uint32_t sums[STRIP + 2];
} Strip;

_Static_assert(offsetof(Strip, advance) == 12 && offsetof(Strip, count) == 16 &&
                   offsetof(Strip, bias) == 20 && offsetof(Strip, weights) == 24 &&
                   offsetof(Strip, sums) == 44,
               "see the assembly");

// a3 to a5 are the rows, a7 the bias, a10 and a11 the unfinished sums, a13 to a15 a column. The
// weights are in m0 to m3, and a8.
void slide(Strip *strip);
__asm__("function slide\n"
        "    entry sp, 32\n"
        "    l32i a3, a2, 0; l32i a4, a2, 4; l32i a5, a2, 8\n"
        "    l32i a6, a2, 12; l32i a13, a2, 16; l32i a7, a2, 20\n"
        "    addi a13, a13, 2\n"
        "    l32i a8, a2, 40\n"
        "    addi a2, a2, 20\n"
        "    load_pair 0, a2; load_pair 1, a2; load_pair 2, a2; load_pair 3, a2\n"
        "    movi a9, 128\n"
        "    loop a13, 1f\n"
        "    l8ui a13, a3, 0; xor a13, a13, a9; add a3, a3, a6\n"
        "    l8ui a14, a4, 0; xor a14, a14, a9; add a4, a4, a6\n"
        "    l8ui a15, a5, 0; xor a15, a15, a9; add a5, a5, a6\n"
        "    set_sum a11\n"
        "    add_low 3, a13; add_high 3, a14; add_product a8, a15\n"
        "    get_sum a12\n"
        "    s32i a12, a2, 8\n"
        "    addi a2, a2, 4\n"
        "    set_sum a10\n"
        "    add_high 1, a13; add_low 2, a14; add_high 2, a15\n"
        "    get_sum a11\n"
        "    set_sum a7\n"
        "    add_low 0, a13; add_high 0, a14; add_low 1, a15\n"
        "    get_sum a10\n"
        "1:  end_loop\n"
        "    retw\n");

NOINLINE void store_strip(const Strip *strip, const Shrink *shrink, const Doubled *doubled,
                          int8_t *out, int32_t step) {
    Shrink by = *shrink;
    Doubled limits = *doubled;
    for (const uint32_t *sum = strip->sums + 2, *end = sum + strip->count; sum != end; out += step)
        *out = (int8_t)shrunk(*sum++, &by, &limits);
}

NOINLINE void slide_lane(const Lanes *lanes, int32_t lane, uint32_t bias, const Run *run,
                         ptrdiff_t offset, int8_t *out) {
    Strip strip;
    strip.advance = run->advance, strip.bias = bias;
#pragma GCC unroll 9
    for (int32_t i = 0; i < SIDE * SIDE; i++)
        strip.weights[i] = run->first[i].weights[lane];
    for (int32_t x = 0; x < run->pixels; x += STRIP) {
#pragma GCC unroll 3
        for (int32_t i = 0; i < SIDE; i++)
            strip.rows[i] = run->first[i].in + offset + x * run->advance;
        strip.count = min32(run->pixels - x, STRIP);
        slide(&strip);
        store_strip(&strip, &lanes->shrinks[lane], &lanes->limits, out + x * run->out_step,
                    run->out_step);
    }
}

#endif

NOINLINE void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    uint32_t bias[LANES] = {lanes->bias[0], lanes->bias[1], lanes->bias[2], lanes->bias[3]};
    if (lanes->excess)
        for (const Tap *tap = run->first; tap != run->end; tap++)
#pragma GCC unroll 4
            for (int32_t i = 0; i < LANES; i++) bias[i] -= lanes->excess * tap->weights[i];
    ptrdiff_t offset = run->offset + in_channel;
    int8_t *out = run->out + channel;
#ifdef MAC16
    if (slides(run)) {
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++)
            slide_lane(lanes, i, bias[i], run, run->shared ? offset : offset + i, out + i);
        return;
    }
#endif
    for (int32_t left = run->pixels; left; left--, offset += run->advance, out += run->out_step) {
        uint32_t sums[LANES] = {bias[0], bias[1], bias[2], bias[3]};
        if (run->shared) add_taps(sums, run->first, run->end, offset, 0);
        else add_taps(sums, run->first, run->end, offset, 1);
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++) {
            sums[i] = shrunk(sums[i], &lanes->shrinks[i], &lanes->limits);
            HOLD(sums[i]);
        }
        out[0] = sums[0], out[1] = sums[1], out[2] = sums[2], out[3] = sums[3];
    }
}
