// What Debian's libgcc leaves to an ESP8266's ROM.
#include "soft_float.c"

uint32_t __udivsi3(uint32_t a, uint32_t b) { return XTENSA("quou", a, b); }
uint32_t __umodsi3(uint32_t a, uint32_t b) { return XTENSA("remu", a, b); }
int32_t __divsi3(int32_t a, int32_t b) { return XTENSA("quos", a, b); }

uint64_t __muldi3(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; b; b >>= 1, a <<= 1) product += b & 1 ? a : 0;
    return product;
}

uint64_t __udivdi3(uint64_t a, uint64_t b) {
    uint64_t rest = 0;
    for (int i = 0; i < 64; i++) {
        rest = rest << 1 | a >> 63, a <<= 1;
        if (rest >= b) rest -= b, a++;
    }
    return a;
}

// Doubles occur only in `struct`, in `array` and on the way to printf.
enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023, MORE_BITS = 52 - FRACTION_BITS };
#define DOUBLE_LEADING_ONE (1ull << DOUBLE_FRACTION_BITS)

uint64_t __extendsfdf2(uint32_t a) {
    uint64_t sign = (uint64_t)(a & SIGN) << 32;
    if (!(a &= ~SIGN)) return sign;
    Parts x = normal_parts(a);
    uint64_t exponent = a >= INFINITE ? 2 * DOUBLE_BIAS + 1 : x.exponent - BIAS + DOUBLE_BIAS;
    return sign | exponent << DOUBLE_FRACTION_BITS | (uint64_t)(x.digits - LEADING_ONE) << MORE_BITS;
}

uint32_t __truncdfsf2(uint64_t a) {
    uint32_t sign = a >> 32 & SIGN;
    int32_t exponent = a << 1 >> (DOUBLE_FRACTION_BITS + 1);
    uint64_t digits = a % DOUBLE_LEADING_ONE + DOUBLE_LEADING_ONE;
    if (exponent > 2 * DOUBLE_BIAS && digits != DOUBLE_LEADING_ONE) return NOT_A_NUMBER;
    uint32_t high = digits >> 23, is_inexact = digits % (1 << 23) != 0;
    return nearest(high | is_inexact, exponent - DOUBLE_BIAS + BIAS, sign);
}

uint64_t __floatsidf(int32_t number) {
    if (!number) return 0;
    uint64_t digits = number < 0 ? -(int64_t)number : number;
    uint64_t exponent = DOUBLE_BIAS + DOUBLE_FRACTION_BITS;
    for (; digits < DOUBLE_LEADING_ONE; digits <<= 1) exponent--;
    uint64_t sign = (uint64_t)(number & SIGN) << 32;
    return sign | exponent << DOUBLE_FRACTION_BITS | (digits - DOUBLE_LEADING_ONE);
}
