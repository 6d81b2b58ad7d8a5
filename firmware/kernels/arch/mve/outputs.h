// `output_of` for four sums at once, with Helium.
#pragma once

#include <arm_mve.h>

#include "channel.h"

// VRSHL rounds a half up, so one is first taken off a negative number. `shifts` are below zero.
#define SHIFTED_RIGHT(x, shifts) vrshlq(vaddq_s32(x, vshrq_n_s32(x, 31)), shifts)

// For four channels.
typedef struct {
    int32x4_t multipliers, left, right;
} Scaling;

// VLDRW would fault at an address that is not a word's.
INLINE int32x4_t words_at(const void *at) { return vreinterpretq_s32_s8(vldrbq_s8(at)); }

INLINE int32x4_t rescaled(int32x4_t x, const Scaling *by) {
    x = vqrdmulhq_s32(vshlq_s32(x, by->left), by->multipliers);
    return vrshlq_s32(vaddq_s32(x, vshrq_n_s32(x & by->right, 31)), by->right);
}

INLINE int32x4_t clamped(int32x4_t x, int32_t low, int32_t high) {
    return vminq_s32(vmaxq_s32(x, vdupq_n_s32(low)), vdupq_n_s32(high));
}
