// A number for each of the pixels that are resampled at once: four with Helium, or else one.
#pragma once

#include "imaging.h"

#ifdef __ARM_FEATURE_MVE

#include <arm_mve.h>

typedef uint32x4_t Lanes;
typedef int32x4_t SignedLanes;

INLINE Lanes bytes_at(const uint8_t *row, Lanes at) { return vldrbq_gather_offset_u32(row, at); }

// A picture need not be aligned, but a gathered halfword must be.
INLINE Lanes halves_at(const uint8_t *row, Lanes at) {
    return bytes_at(row, at) | bytes_at(row + 1, at) << 8;
}

// From each of the structs of `size` bytes that follow each other.
INLINE Lanes fields_at(const uint16_t *first, uint32_t size) {
    return vldrhq_gather_offset_u32(first, (Lanes){0, 1, 2, 3} * size);
}

INLINE Lanes within_a_byte(SignedLanes x) {
    return (Lanes)vminq_s32(vmaxq_s32(x, vdupq_n_s32(0)), vdupq_n_s32(255));
}

#else

typedef uint32_t Lanes;
typedef int32_t SignedLanes;

INLINE Lanes bytes_at(const uint8_t *row, Lanes at) { return row[at]; }
INLINE Lanes halves_at(const uint8_t *row, Lanes at) { return load16(row + at); }
INLINE Lanes fields_at(const uint16_t *first, uint32_t size) { return (void)size, *first; }
INLINE Lanes within_a_byte(SignedLanes x) { return clamp(x, 0, 255); }

#endif

enum { LANE_COUNT = sizeof(Lanes) / sizeof(uint32_t) };

INLINE Lanes in_every_lane(uint32_t x) { return (Lanes){0} + x; }
