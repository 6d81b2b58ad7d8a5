// A tile's multiplications with AVX2, four channels at a time. A vector holds two pixels' chunks.
#include "../tile.h"
#include "outputs.h"

enum { CHUNK = 8, SPAN = 16, FEWEST_CHANNELS = 4 };

INLINE void widen(const int8_t *from, int32_t zero_point, int16_t *to) {
    __m128i values = _mm_sub_epi16(widened(from), _mm_set1_epi16(zero_point));
    _mm_storeu_si128((void *)to, values);
}

INLINE void clear_rest(int16_t *to, int32_t head) {
    __m128i kept = _mm_cmpgt_epi16(_mm_set1_epi16(head), _mm_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7));
    _mm_storeu_si128((void *)to, load16(to) & kept);
}

#include "../widened.h"

INLINE __m256i totals(const __m256i sums[4]) {
    return _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]),
                             _mm256_hadd_epi32(sums[2], sums[3]));
}

INLINE __m256i sixteen(const int8_t *at) { return _mm256_cvtepi8_epi16(load16(at)); }

INLINE void add_span(uint32_t sums[3], const int8_t *values, int32_t zero_point, const int8_t *a,
                     const int8_t *b, const int8_t *c) {
    __m256i x = _mm256_sub_epi16(sixteen(values), _mm256_set1_epi16(zero_point));
    __m256i products[4] = {_mm256_madd_epi16(x, sixteen(a)), _mm256_madd_epi16(x, sixteen(b)),
                           _mm256_madd_epi16(x, sixteen(c))};
    __m256i halves = totals(products);
    __v4si three = (__v4si)_mm_add_epi32(_mm256_castsi256_si128(halves),
                                         _mm256_extracti128_si256(halves, 1));
    sums[0] += three[0], sums[1] += three[1], sums[2] += three[2];
}

INLINE __m256i twice(const void *four) { return _mm256_broadcastsi128_si256(load16(four)); }

INLINE Scaling scaling_from(const Conv *c, int32_t channel) {
    __m256i shifts = _mm256_cvtepi8_epi32(_mm_set1_epi32(load32(c->shifts + channel)));
    return scaling_of(c, twice(c->multipliers + channel), shifts);
}

INLINE void add_filter(const Tile *tile, const int8_t *weights, uint32_t sums[TILE]) {
    const int16_t *values = tile->columns;
    __m256i front = all(0), back = front;
    for (ptrdiff_t at = 0, step = tile->head; at < tile->depth; at += step, step = CHUNK) {
        __m256i chunk = _mm256_cvtepi8_epi16(_mm_broadcastq_epi64(load8(weights + at)));
        front = _mm256_add_epi32(front, _mm256_madd_epi16(load_all(values), chunk));
        back = _mm256_add_epi32(back, _mm256_madd_epi16(load_all(values + 2 * CHUNK), chunk));
        values += TILE * CHUNK;
    }
    __v8su both = (__v8su)totals((__m256i[]){front, back, front, back});
    sums[0] += both[0], sums[1] += both[4], sums[2] += both[1], sums[3] += both[5];
}

NOINLINE void multiply(const Tile *tile) {
    const Conv c = *tile->conv;
    const Tile t = *tile;
    for (int32_t next = 0; next < c.out_channels; next += 4) {
        int32_t o = min32(next, c.out_channels - 4);  // the last four may repeat some
        const int8_t *weights = c.weights + (ptrdiff_t)o * t.depth;
        const int16_t *values = t.columns;
        __m256i front[4] = {0}, back[4] = {0};
        for (ptrdiff_t at = 0, step = t.head; at < t.depth; at += step, step = CHUNK) {
            __m256i first = load_all(values);
            __m256i second = load_all(values + 2 * CHUNK);
#pragma GCC unroll 4
            for (ptrdiff_t i = 0; i < 4; i++) {
                __m128i bytes = _mm_broadcastq_epi64(load8(weights + i * t.depth + at));
                __m256i chunk = _mm256_cvtepi8_epi16(bytes);
                front[i] = _mm256_add_epi32(front[i], _mm256_madd_epi16(first, chunk));
                back[i] = _mm256_add_epi32(back[i], _mm256_madd_epi16(second, chunk));
            }
            values += TILE * CHUNK;
        }
        __m256i bias = c.bias ? twice((const uint8_t *)c.bias + 4 * o) : all(0);
        Scaling scaling = c.per_channel ? scaling_from(&c, o) : per_tensor(&c);
        store_halves(outputs_of(&scaling, _mm256_add_epi32(totals(back), bias)), t.outs[2] + o,
                     t.outs[3] + o);
        store_halves(outputs_of(&scaling, _mm256_add_epi32(totals(front), bias)), t.outs[0] + o,
                     t.outs[1] + o);
    }
}
