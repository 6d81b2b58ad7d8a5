// What the compiler expects of a C library. A blob links no other.
#include "fixed_point.h"

#if defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__)
typedef uint32_t __attribute__((may_alias, aligned(1))) Word;
#define WORDWISE(address) ((void)(address), true)
#else
typedef uint32_t __attribute__((may_alias)) Word;
#define WORDWISE(address) ((address) % 4 == 0)
#endif

// Copies upwards, so that memmove can use it too.
void *memcpy(void *to, const void *from, size_t count) {
    uint8_t *out = to;
    const uint8_t *in = from;
    if (WORDWISE((uintptr_t)to | (uintptr_t)from)) {
        for (; count >= 16; count -= 16, out += 16, in += 16) {
            const Word *words = (const Word *)in;
            uint32_t a = words[0], b = words[1], c = words[2], d = words[3];
            ((Word *)out)[0] = a, ((Word *)out)[1] = b, ((Word *)out)[2] = c, ((Word *)out)[3] = d;
        }
        for (; count >= 4; count -= 4, out += 4, in += 4) *(Word *)out = *(const Word *)in;
    }
    while (count--) *out++ = *in++;
    return to;
}

void *memmove(void *to, const void *from, size_t count) {
    if ((uintptr_t)to - (uintptr_t)from >= count) return memcpy(to, from, count);
    while (count--) ((uint8_t *)to)[count] = ((const uint8_t *)from)[count];
    return to;
}

void *memset(void *to, int byte, size_t count) {
    uint8_t *out = to;
    if (WORDWISE((uintptr_t)to))
        for (; count >= 4; count -= 4, out += 4) *(Word *)out = (uint8_t)byte * 0x01010101u;
    while (count--) *out++ = (uint8_t)byte;
    return to;
}

#ifdef NO_LONG_MULTIPLY

// 64-bit numbers travel as two registers, the low half first.
INLINE uint64_t pair(uint32_t low, uint32_t high) { return (uint64_t)high << 32 | low; }

#ifdef __thumb__

// The Cortex-M0+ cannot divide.
uint64_t __aeabi_uidivmod(uint32_t rest, uint32_t divisor) {
    uint32_t quotient = 0, bit = 1;
    for (; divisor && divisor <= rest >> 1; bit <<= 1) divisor <<= 1;
    for (; bit; bit >>= 1, divisor >>= 1)
        if (rest >= divisor) rest -= divisor, quotient |= bit;
    return pair(quotient, rest);
}

uint64_t __aeabi_idivmod(int32_t a, int32_t b) {
    uint64_t both = __aeabi_uidivmod(a < 0 ? -(uint32_t)a : (uint32_t)a,
                                     b < 0 ? -(uint32_t)b : (uint32_t)b);
    uint32_t quotient = (uint32_t)both, rest = (uint32_t)(both >> 32);
    return pair((a ^ b) < 0 ? -quotient : quotient, a < 0 ? -rest : rest);
}

uint32_t __aeabi_uidiv(uint32_t a, uint32_t b) { return (uint32_t)__aeabi_uidivmod(a, b); }
int32_t __aeabi_idiv(int32_t a, int32_t b) { return (int32_t)__aeabi_idivmod(a, b); }

#define __muldi3 __aeabi_lmul
#define __ashldi3 __aeabi_llsl
#define __lshrdi3 __aeabi_llsr
#define __ashrdi3 __aeabi_lasr

#else

// An ESP32 can divide, but its compiler does not know.
uint32_t __udivsi3(uint32_t a, uint32_t b) { return XTENSA("quou", a, b); }
uint32_t __umodsi3(uint32_t a, uint32_t b) { return XTENSA("remu", a, b); }
int32_t __divsi3(int32_t a, int32_t b) { return XTENSA("quos", a, b); }
int32_t __modsi3(int32_t a, int32_t b) { return XTENSA("rems", a, b); }

#endif

uint64_t __muldi3(uint32_t a, uint32_t a_high, uint32_t b, uint32_t b_high) {
    uint32_t low = (a & 0xFFFF) * (b & 0xFFFF);
    uint32_t first = (a >> 16) * (b & 0xFFFF) + (low >> 16);
    uint32_t second = (a & 0xFFFF) * (b >> 16) + (first & 0xFFFF);
    uint32_t high = (a >> 16) * (b >> 16) + (first >> 16) + (second >> 16);
    return pair(second << 16 | (low & 0xFFFF), high + a * b_high + a_high * b);
}

uint64_t __ashldi3(uint32_t low, uint32_t high, int bits) {
    if (bits >= 32) return pair(0, low << (bits - 32));
    return pair(low << bits, high << bits | low >> 1 >> (31 - bits));
}

uint64_t __lshrdi3(uint32_t low, uint32_t high, int bits) {
    if (bits >= 32) return pair(high >> (bits - 32), 0);
    return pair(low >> bits | high << 1 << (31 - bits), high >> bits);
}

uint64_t __ashrdi3(uint32_t low, int32_t high, int bits) {
    if (bits >= 32) return pair(high >> (bits - 32), high >> 31);
    return pair(low >> bits | (uint32_t)high << 1 << (31 - bits), high >> bits);
}

#endif
