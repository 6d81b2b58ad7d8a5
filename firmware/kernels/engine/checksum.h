// A checksum that costs about an instruction a byte. It tells of accidents, not of forgeries.
#pragma once

#include "fixed_point.h"

// Each of these can be undone, so a change to any one word changes the sum.
INLINE uint32_t mixed(uint32_t sum, uint32_t word) {
    return ((sum << 13 | sum >> 19) ^ word) * 0x9E3779B1u;
}

// The bytes may come in pieces, if all but the last are whole words.
static uint32_t checksum(uint32_t sum, const uint8_t *bytes, int32_t count) {
    for (; count >= 4; count -= 4, bytes += 4) sum = mixed(sum, load32(bytes));
    for (; count; count--) sum = mixed(sum, *bytes++);
    return sum;
}
