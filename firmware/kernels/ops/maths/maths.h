// What the kernels of this blob share.
#pragma once

#include "float_math.h"
#include "operations.h"
#include "steps.h"

INLINE float within(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

typedef struct {
    float low, high;
} Bounds;

INLINE Bounds bounds_of(Limits limits) {
    return (Bounds){limits.low == INT8_MIN ? -LARGEST_FLOAT : limits.low,
                    limits.high == INT8_MAX ? LARGEST_FLOAT : limits.high};
}

float power(float base, float exponent);
