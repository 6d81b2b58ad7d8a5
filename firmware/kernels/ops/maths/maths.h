#pragma once

#include "float_math.h"
#include "operations.h"
#include "steps.h"

INLINE float float_at(const int8_t *at) { return float_of((uint32_t)load32(at)); }
