// A depthwise sweep on a CPU without vector instructions.
enum { LANES = 4 };

#include "../sweep.h"

typedef struct {
    int32_t in_zero_point, bias[LANES];
    Scale scales[LANES];
} Lanes;

INLINE void load_weights(Tap *tap, const int8_t *weights) {
    tap->weights[0] = weights[0], tap->weights[1] = weights[1];
    tap->weights[2] = weights[2], tap->weights[3] = weights[3];
}

INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    lanes->in_zero_point = c->in_zero_point;
    for (int32_t i = 0; i < LANES; i++) {
        lanes->bias[i] = bias_of(c, channel + i);
        lanes->scales[i] = scale_of(c, channel + i);
    }
    return true;
}

INLINE void accumulate(uint32_t sums[LANES], const Run *run, ptrdiff_t offset, int32_t zero_point,
                       int32_t spread) {
    uint32_t a = sums[0], b = sums[1], c = sums[2], d = sums[3];
    for (const Tap *tap = run->first; tap != run->end; tap++) {
        const int8_t *in = tap->in + offset;
        a += (in[0] - zero_point) * tap->weights[0];
        b += (in[spread] - zero_point) * tap->weights[1];
        c += (in[2 * spread] - zero_point) * tap->weights[2];
        d += (in[3 * spread] - zero_point) * tap->weights[3];
    }
    sums[0] = a, sums[1] = b, sums[2] = c, sums[3] = d;
}

NOINLINE void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    for (int32_t x = 0; x < run->pixels; x++) {
        uint32_t sums[LANES] = {lanes->bias[0], lanes->bias[1], lanes->bias[2], lanes->bias[3]};
        ptrdiff_t offset = run->offset + x * run->advance + in_channel;
        if (run->shared) accumulate(sums, run, offset, lanes->in_zero_point, 0);
        else accumulate(sums, run, offset, lanes->in_zero_point, 1);
        int8_t *out = run->out + x * run->out_step + channel;
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++) out[i] = output_of(lanes->scales[i], sums[i]);
    }
}
