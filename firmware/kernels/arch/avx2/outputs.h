// output_of, for eight sums at once.
#pragma once

#include <immintrin.h>

#include "channel.h"

typedef struct {
    __m256i multipliers, left, right, fraction, zero_point, low, high;
} Scaling;

INLINE __m256i all(int32_t value) { return _mm256_set1_epi32(value); }
INLINE __m128i load8(const void *at) { return _mm_loadl_epi64(at); }
INLINE __m128i load16(const void *at) { return _mm_loadu_si128(at); }
INLINE __m256i load_all(const void *at) { return _mm256_loadu_si256(at); }
INLINE __m128i widened(const int8_t *eight) { return _mm_cvtepi8_epi16(load8(eight)); }

INLINE Scaling scaling_of(const Conv *c, __m256i multipliers, __m256i shifts) {
    __m256i left = _mm256_max_epi32(shifts, all(0)), right = _mm256_sub_epi32(left, shifts);
    __m256i fraction = _mm256_sub_epi32(_mm256_sllv_epi32(all(1), right), all(1));
    return (Scaling){multipliers,  left & all(31), right, fraction, all(c->out_zero_point),
                     all(c->low), all(c->high)};
}

INLINE Scaling per_tensor(const Conv *c) {
    return scaling_of(c, all(*c->multipliers), all(*c->shifts));
}

// Each half of the result begins with that half's four outputs, as bytes.
INLINE __m256i packed(__m256i x, __m256i low, __m256i high) {
    x = _mm256_min_epi32(_mm256_max_epi32(x, low), high);
    return _mm256_shuffle_epi8(x, all(0x0C080400));
}

INLINE void store_halves(__m256i bytes, int8_t *first, int8_t *second) {
    _mm_storeu_si32(second, _mm256_extracti128_si256(bytes, 1));
    _mm_storeu_si32(first, _mm256_castsi256_si128(bytes));
}

INLINE __m256i outputs_of(const Scaling *s, __m256i sums) {
    __m256i x = _mm256_sllv_epi32(sums, s->left), half = _mm256_set1_epi64x(1 << 30);
    __m256i even = _mm256_mul_epi32(x, s->multipliers);
    __m256i odd = _mm256_mul_epi32(_mm256_srli_epi64(x, 32), _mm256_srli_epi64(s->multipliers, 32));
    x = _mm256_blend_epi32(_mm256_srli_epi64(_mm256_add_epi64(even, half), 31),
                           _mm256_slli_epi64(_mm256_add_epi64(odd, half), 1), 0xAA);
    __m256i limit = _mm256_add_epi32(_mm256_srli_epi32(s->fraction, 1), _mm256_srli_epi32(x, 31));
    __m256i rounds_up = _mm256_cmpgt_epi32(x & s->fraction, limit);
    x = _mm256_sub_epi32(_mm256_srav_epi32(x, s->right), rounds_up);
    return packed(_mm256_add_epi32(x, s->zero_point), s->low, s->high);
}
