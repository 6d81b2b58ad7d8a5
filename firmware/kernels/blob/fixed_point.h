// TFLite Micro's fixed-point arithmetic, bit for bit, and a blob's few library functions.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void *memcpy(void *to, const void *from, size_t count);
void *memmove(void *to, const void *from, size_t count);
void *memset(void *to, int byte, size_t count);

#define INLINE static inline __attribute__((always_inline))

// An ESP32 has a long multiply, but no emulator does, so nothing could test it.
#if (defined(__thumb__) && !defined(__thumb2__)) || defined(__XTENSA__)
#define NO_LONG_MULTIPLY
#endif

#ifdef __XTENSA__
// An instruction of the ESP32 that its compiler does not know.
#define XTENSA(name, a, b)                                            \
    ({                                                                \
        int32_t result;                                               \
        __asm__(name " %0, %1, %2" : "=r"(result) : "r"(a), "r"(b)); \
        result;                                                       \
    })
INLINE int32_t min32(int32_t a, int32_t b) { return XTENSA("min", a, b); }
INLINE int32_t max32(int32_t a, int32_t b) { return XTENSA("max", a, b); }
#else
INLINE int32_t min32(int32_t a, int32_t b) { return a < b ? a : b; }
INLINE int32_t max32(int32_t a, int32_t b) { return a > b ? a : b; }
#endif
INLINE int32_t clamp(int32_t x, int32_t low, int32_t high) { return min32(max32(x, low), high); }

// A sum that wraps as the reference's does, where C would leave it undefined.
INLINE int32_t wrapping_add(int32_t a, int32_t b) { return (int32_t)((uint32_t)a + (uint32_t)b); }

// A little-endian word at any address.
INLINE int32_t load32(const void *at) {
#ifdef __XTENSA__
    // Its compiler would always take the bytes one by one, by way of the stack.
    const uint8_t *bytes = at;
    if ((uintptr_t)at % 4 == 0) return *(const int32_t *)at;
    return (int32_t)(bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24);
#else
    int32_t word;
    __builtin_memcpy(&word, at, 4);
    return word;
#endif
}

// The function below, in 16-bit parts. The low half of the lowest partial product cannot carry.
INLINE int32_t doubling_high_multiply_halves(int32_t a, int32_t b_high, int32_t b_low) {
    int32_t a_high = a >> 16, a_low = a & 0xFFFF;
    int32_t first = a_high * b_low + (int32_t)((uint32_t)a_low * (uint32_t)b_low >> 16);
    int32_t second = a_low * b_high + (first & 0x7FFF) + 0x4000;
    return (int32_t)(2u * (a_high * b_high) + (first >> 15) + (second >> 15));
}

// a * b / 2^31, halves up. The reference saturates INT32_MIN squared, which no caller may pass.
INLINE int32_t doubling_high_multiply(int32_t a, int32_t b) {
#if defined(NO_LONG_MULTIPLY)
    return doubling_high_multiply_halves(a, b >> 16, b & 0xFFFF);
#elif defined(__riscv)
    // No carry flag here, so the two halves are rounded apart.
    int64_t product = (int64_t)a * b;
    return (int32_t)(2u * (uint32_t)(product >> 32) + ((((uint32_t)product >> 30) + 1) >> 1));
#else
    return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
#endif
}

// x / 2^bits, halves away from zero, for 0 <= bits <= 31.
INLINE int32_t rounding_shift(int32_t x, int32_t bits) {
    int32_t mask = (int32_t)((1u << bits) - 1);
    return (x >> bits) + ((x & mask) > (mask >> 1) + (x < 0));
}

// x * multiplier * 2^(shift - 31): the reference's MultiplyByQuantizedMultiplier. It rounds twice.
INLINE int32_t rescale(int32_t x, int32_t multiplier, int32_t shift) {
    if (shift >= 0)
        return doubling_high_multiply((int32_t)((uint32_t)x << (shift & 31)), multiplier);
    // rounding_shift in fewer steps, which a product allows because it is never INT32_MIN.
    x = doubling_high_multiply(x, multiplier);
    return wrapping_add((x + (x >> 31)) >> ~shift, 1) >> 1;
}
