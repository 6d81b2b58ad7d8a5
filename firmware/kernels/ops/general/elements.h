// Elements of any type, at any address. `dtype` is the type's letter.
#pragma once

#include "float_math.h"
#include "operations.h"
#include "steps.h"

INLINE int32_t size_of(int32_t dtype) {
    return dtype == 'q' ? 8 : dtype == 'i' || dtype == 'f' ? 4 : 1;
}

// An integer's value, or the nearest int32, or a float's bits.
int32_t load(const int8_t *at, int32_t dtype);
void store(int8_t *at, int32_t dtype, int32_t value);

// An integer that is in the same order as the elements are. The two zeros are equal.
INLINE int32_t rank_of(int32_t value, int32_t dtype) {
    return dtype == 'f' && value < 0 ? INT32_MIN - value : value;
}

int32_t calculate(int32_t operation, int32_t a, int32_t b);
