// A depthwise sweep on a CPU without vector instructions.
enum { LANES = 4 };

#include "../sweep.h"
#include "lanes.h"

INLINE void load_weights(Tap *tap, const int8_t *weights) {
    tap->weights[0] = weights[0], tap->weights[1] = weights[1];
    tap->weights[2] = weights[2], tap->weights[3] = weights[3];
}

// Two pixels share each load of a weight. The second may be the first again.
INLINE void add_taps(uint32_t sums[2][LANES], const Run *run, ptrdiff_t first, ptrdiff_t second,
                     int32_t spread) {
    for (const Tap *tap = run->first; tap != run->end; tap++) {
        const int8_t *a = tap->in + first, *b = tap->in + second;
#pragma GCC unroll 4
        for (int32_t i = 0; i < LANES; i++) {
            sums[0][i] += a[i * spread] * tap->weights[i];
            sums[1][i] += b[i * spread] * tap->weights[i];
        }
    }
}

NOINLINE void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    const Run r = *run;
    const Doubled limits = lanes->limits;
    uint32_t bias[LANES];
    find_bias(bias, lanes, run);
    ptrdiff_t offset = r.offset + in_channel;
    int8_t *out = r.out + channel;
    for (int32_t left = r.pixels; left > 0; left -= 2, offset += 2 * r.advance) {
        uint32_t sums[2][LANES] = {{bias[0], bias[1], bias[2], bias[3]},
                                   {bias[0], bias[1], bias[2], bias[3]}};
        ptrdiff_t second = left > 1 ? offset + r.advance : offset;
        if (r.shared) add_taps(sums, &r, offset, second, 0);
        else add_taps(sums, &r, offset, second, 1);
#pragma GCC unroll 2
        for (int32_t pixel = 0; pixel < 2; pixel++, out += r.out_step) {
            if (pixel == left) return;
#pragma GCC unroll 4
            for (int32_t i = 0; i < LANES; i++)
                out[i] = (int8_t)shrunk(sums[pixel][i], &lanes->shrinks[i], &limits);
        }
    }
}
