// A depthwise sweep with Helium. The even channels have one vector of sums, and the odd another.
enum { LANES = 8 };
#define WEIGHT int8_t

#include "../sweep.h"
#include "outputs.h"

typedef struct {
    int32x4_t bias[2];
    Scaling scaling[2];
    const Conv *conv;
} Lanes;

INLINE void load_weights(Tap *tap, const int8_t *weights) {
    vstrbq_s16(tap->weights, vldrbq_s16(weights));
}

INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    lanes->conv = c;
    int32_t biases[LANES] = {0};
    if (c->bias) {
        const uint8_t *bytes = (const uint8_t *)c->bias + 4 * channel;
        vstrwq_s32(biases, words_at(bytes)), vstrwq_s32(biases + 4, words_at(bytes + 16));
    }
#pragma GCC unroll 2
    for (uint32_t odd = 0; odd < 2; odd++) {
        uint32x4_t own = vidupq_n_u32(odd, 2), at = vaddq_n_u32(own, channel) * c->per_channel;
        int32x4_t shifts = vldrbq_gather_offset_s32(c->shifts, at);
        int32x4_t right = vminq_s32(shifts, vdupq_n_s32(0));
        int32x4_t multipliers = vldrwq_gather_shifted_offset_s32(c->multipliers, at);
        lanes->scaling[odd] = (Scaling){multipliers, (shifts - right) & 31, right};
        lanes->bias[odd] = vldrwq_gather_shifted_offset_s32(biases, own);
    }
    return true;
}

INLINE void sweep_run(const Lanes *lanes, const Run *run, ptrdiff_t offset, int8_t *out,
                      bool shared) {
    const Conv *c = lanes->conv;
    int32_t in_zero_point = c->in_zero_point, zero_point = c->out_zero_point;
    int32_t low = c->low, high = c->high;
    const Run r = *run;
    uint32_t taps = r.end - r.first;
    for (int32_t left = r.pixels; left; left--, offset += r.advance, out += r.out_step) {
        int32x4_t even = lanes->bias[0], odd = lanes->bias[1];
        const Tap *tap = r.first;
#pragma nounroll
        for (uint32_t n = taps; n; n--, tap++) {
            int16x8_t in = shared ? vdupq_n_s16(tap->in[offset]) : vldrbq_s16(tap->in + offset);
            int16x8_t weights = vldrbq_s16(tap->weights);
            in = vsubq_n_s16(in, in_zero_point);
            even = vaddq_s32(even, vmullbq_int_s16(in, weights));
            odd = vaddq_s32(odd, vmulltq_int_s16(in, weights));
        }
        even = vaddq_n_s32(rescaled(even, &lanes->scaling[0]), zero_point);
        odd = vaddq_n_s32(rescaled(odd, &lanes->scaling[1]), zero_point);
        int16x8_t all = vqmovntq_s32(vqmovnbq_s32(vuninitializedq_s16(), even), odd);
        vstrbq_s16(out, vminq_s16(vmaxq_s16(all, vdupq_n_s16(low)), vdupq_n_s16(high)));
    }
}

NOINLINE void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    if (run->shared) sweep_run(lanes, run, run->offset + in_channel, run->out + channel, true);
    else sweep_run(lanes, run, run->offset + in_channel, run->out + channel, false);
}
