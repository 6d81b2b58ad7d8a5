// What the blocks that Python packs have in common, and the buffers that they point to.
#pragma once

#include "fixed_point.h"

#define APART __attribute__((noinline))

// Eight bytes on every CPU, so that a block has one layout.
typedef union __attribute__((packed, aligned(4))) {
    uint8_t *bytes;
    void *pointer;
    uint32_t words[2];
} Pointer;

// A script's buffer may begin at any address.
INLINE uint32_t load16(const void *at) {
    uint16_t half;
    __builtin_memcpy(&half, at, 2);
    return half;
}

INLINE void store32(void *at, int32_t word) { __builtin_memcpy(at, &word, 4); }

// An integer's value, or a float's bits.
INLINE int32_t load_element(const uint8_t *at, int32_t dtype) {
    if (dtype == 'f' || dtype == 'i') return load32(at);
    if (dtype == 'b') return (int8_t)*at;
    if (dtype == 'B') return *at;
    return dtype == 'h' ? (int16_t)load16(at) : (int32_t)load16(at);
}
