// A depthwise sweep with AVX2.
enum { LANES = 8 };

#include "../sweep.h"
#include "outputs.h"

typedef struct {
    __m256i bias, in_zero_point;
    Scaling scaling;
} Lanes;

INLINE void load_weights(Tap *tap, const int8_t *weights) {
    _mm_storeu_si128((void *)tap->weights, widened(weights));
}

INLINE bool prepare(Lanes *lanes, const Conv *c, int32_t channel) {
    const uint8_t *bias = c->bias;
    lanes->bias = bias ? load_all(bias + 4 * channel) : all(0);
    lanes->in_zero_point = all(c->in_zero_point);
    lanes->scaling = c->per_channel ? scaling_of(c, load_all(c->multipliers + channel),
                                                 _mm256_cvtepi8_epi32(load8(c->shifts + channel)))
                                    : per_tensor(c);
    return true;
}

// The upper half of each weight's 32 bits is zero, so VPMADDWD gives just the one product.
INLINE __m256i products(const Lanes *lanes, const Tap *tap, ptrdiff_t offset, bool shared) {
    __m256i in = shared ? all(tap->in[offset]) : _mm256_cvtepi8_epi32(load8(tap->in + offset));
    __m256i weights = _mm256_cvtepu16_epi32(load16(tap->weights));
    return _mm256_madd_epi16(_mm256_sub_epi32(in, lanes->in_zero_point), weights);
}

// Two pixels at a time, of which the second may be the first again.
INLINE void sweep_pairs(const Lanes *lanes, Run run, bool shared) {
    for (ptrdiff_t x = 0; x < run.pixels; x += 2) {
        ptrdiff_t next = x + (x + 1 < run.pixels);
        __m256i a = lanes->bias, b = a;
        for (const Tap *tap = run.first; tap != run.end; tap++) {
            a = _mm256_add_epi32(a, products(lanes, tap, run.offset + x * run.advance, shared));
            b = _mm256_add_epi32(b, products(lanes, tap, run.offset + next * run.advance, shared));
        }
        int8_t *first = run.out + x * run.out_step, *second = run.out + next * run.out_step;
        store_halves(outputs_of(&lanes->scaling, a), first, first + 4);
        store_halves(outputs_of(&lanes->scaling, b), second, second + 4);
    }
}

INLINE void sweep(const Lanes *lanes, const Run *run, int32_t in_channel, int32_t channel) {
    Run moved = *run;
    moved.offset += in_channel, moved.out += channel;
    if (run->shared) sweep_pairs(lanes, moved, true);
    else sweep_pairs(lanes, moved, false);
}
