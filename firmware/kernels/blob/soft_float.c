// IEEE 754 single precision for CPUs with no FPU, under the names by which the compiler asks for
// it. So a kernel writes plain `float`, and gets the bits that an FPU gives: rounded to nearest,
// ties to even, with denormals. A NaN comes out as the default one. There are no doubles.
#include "fixed_point.h"

#if defined(__arm__) || defined(__riscv) || defined(__XTENSA__)

#ifdef __arm__
#define NAME(arm, others) __aeabi_##arm
#else
#define NAME(arm, others) __##others
#endif

#define SIGN 0x80000000u
#define INFINITE 0x7F800000u
#define NOT_A_NUMBER 0x7FC00000u
#define LEADING_ONE 0x00800000u
enum { FRACTION_BITS = 23, BIAS = 127, SPARE_BITS = 7 };

// How far left a number that is not 0 must go for its highest one to be bit 30.
INLINE int32_t room_above(uint32_t number) {
#ifdef __ARM_FEATURE_CLZ
    return __builtin_clz(number) - 1;
#else
    int32_t room = 0;
    for (; !(number >> 24); number <<= 6) room += 6;
    for (; !(number >> 30); number <<= 1) room++;
    return room;
#endif
}

// The last bit stands for all that were shifted out, so that a near tie does not round as a tie.
INLINE uint32_t sticky_shift(uint32_t number, int32_t bits) {
    bits = min32(bits, 31);
    return number >> bits | (number >> bits << bits != number);
}

// The float nearest to digits * 2^(exponent - BIAS - 29), if those need no shift to the left.
INLINE uint32_t rounded(uint32_t digits, int32_t exponent, uint32_t sign) {
    digits += (1 << (SPARE_BITS - 1)) - 1 + (digits >> SPARE_BITS & 1);
    // The leading one, and any carry out of it, count toward the exponent.
    return sign + ((uint32_t)exponent << FRACTION_BITS) + (digits >> SPARE_BITS);
}

// The same for any exponent, and for digits from 1 to 2^31 - 1.
static __attribute__((noinline)) uint32_t nearest(uint32_t digits, int32_t exponent,
                                                  uint32_t sign) {
    int32_t room = room_above(digits);
    digits <<= room, exponent -= room;
    if ((uint32_t)exponent >= 2 * BIAS) {
        if (exponent > 0) return sign | INFINITE;
        digits = sticky_shift(digits, -exponent), exponent = 0;
    }
    return rounded(digits, exponent, sign);
}

// These take a float's bits less its sign. A denormal has the exponent 1, and no leading one.
INLINE int32_t exponent_of(uint32_t size) { return max32(size >> FRACTION_BITS, 1); }
INLINE uint32_t digits_of(uint32_t size) {
    return size + LEADING_ONE - ((uint32_t)exponent_of(size) << FRACTION_BITS);
}

typedef struct {
    uint32_t digits;
    int32_t exponent;
} Parts;

// Of a finite size that is not 0, with a leading one even if it is a denormal.
INLINE Parts normal_parts(uint32_t size) {
    int32_t shifts = 0;
    while (__builtin_expect(size < LEADING_ONE, 0)) size <<= 1, shifts++;
    return (Parts){size % LEADING_ONE + LEADING_ONE, (int32_t)(size >> FRACTION_BITS) - shifts};
}

// A CPU with no FPU at all runs whole float models on these, so it has a short way for numbers of
// a usual size, from 2^-63 to 2^63, and for the zeros that a RELU leaves.
#ifdef __thumb2__
enum { HAS_SHORT_WAYS = false };
#define LONG_WAY INLINE
#else
enum { HAS_SHORT_WAYS = true };
#define LONG_WAY static __attribute__((noinline))
#endif

LONG_WAY uint32_t any_sum(uint32_t a, uint32_t b) {
    uint32_t larger = a << 1 < b << 1 ? b : a, smaller = a ^ b ^ larger;
    uint32_t high = larger & ~SIGN, low = smaller & ~SIGN;
    if (high >= INFINITE) return high > INFINITE || (a ^ b) == SIGN ? NOT_A_NUMBER : larger;
    uint32_t digits = digits_of(high) << 6;
    uint32_t other = sticky_shift(digits_of(low) << 6, exponent_of(high) - exponent_of(low));
    digits = (a ^ b) & SIGN ? digits - other : digits + other;
    return digits ? nearest(digits, exponent_of(high), larger & SIGN) : a & b & SIGN;
}

INLINE uint32_t stored_exponent(uint32_t a) { return a << 1 >> 24; }
INLINE bool is_usual(uint32_t exponent) { return exponent - 64 < 126; }
INLINE uint32_t top_digits(uint32_t a) { return a << 8 | SIGN; }  // with the leading one at bit 31

uint32_t NAME(fadd, addsf3)(uint32_t a, uint32_t b) {
    if (!HAS_SHORT_WAYS) return any_sum(a, b);
    if (a << 1 < b << 1) {
        uint32_t larger = b;
        b = a, a = larger;
    }
    uint32_t exponent = stored_exponent(a), gap = exponent - stored_exponent(b);
    if (!is_usual(exponent)) return any_sum(a, b);
    if (gap > FRACTION_BITS + 2) return a;
    uint32_t digits = top_digits(a) >> 2, other = top_digits(b) >> 2;
    other = other >> gap | (other >> gap << gap != other);
    digits = (a ^ b) & SIGN ? digits - other : digits + other;
    if (!digits) return 0;
    for (; !(digits >> 30); digits <<= 1) exponent--;
    return rounded(digits, exponent, a & SIGN);
}

uint32_t NAME(fsub, subsf3)(uint32_t a, uint32_t b) { return NAME(fadd, addsf3)(a, b ^ SIGN); }

// The top 31 bits of the product of two 24-bit numbers. The last is sticky.
INLINE uint32_t high_product(uint32_t a, uint32_t b) {
#if defined(__thumb2__) || defined(__riscv)
    uint64_t product = (uint64_t)(a << 7) * (b << 8);
    return (uint32_t)(product >> 32) | ((uint32_t)product != 0);
#else
    uint32_t lower = (a >> 8) * (b & 0xFF) + ((a & 0xFF) * b >> 8);
    return ((a >> 8) * (b >> 8) + (lower >> 8)) >> 1 | (a * b << 15 != 0);
#endif
}

INLINE bool is_zero_or_not_finite(uint32_t size) { return size - 1 >= INFINITE - 1; }

LONG_WAY uint32_t any_product(uint32_t a, uint32_t b) {
    uint32_t sign = (a ^ b) & SIGN;
    a &= ~SIGN, b &= ~SIGN;
    if (is_zero_or_not_finite(a) || is_zero_or_not_finite(b)) {
        if (a < INFINITE && b < INFINITE) return sign;
        return a > INFINITE || b > INFINITE || !a || !b ? NOT_A_NUMBER : sign | INFINITE;
    }
    Parts x = normal_parts(a), y = normal_parts(b);
    return nearest(high_product(x.digits, y.digits), x.exponent + y.exponent - BIAS, sign);
}

uint32_t NAME(fmul, mulsf3)(uint32_t a, uint32_t b) {
    if (!HAS_SHORT_WAYS) return any_product(a, b);
    uint32_t first = stored_exponent(a), second = stored_exponent(b), sign = (a ^ b) & SIGN;
    if (!is_usual(first)) return a << 1 || !is_usual(second) ? any_product(a, b) : sign;
    if (!is_usual(second)) return b << 1 ? any_product(a, b) : sign;
    uint32_t digits = high_product(top_digits(a) >> 8, top_digits(b) >> 8);
    int32_t exponent = first + second - BIAS;
    if (!(digits >> 30)) digits <<= 1, exponent--;
    return rounded(digits, exponent, sign);
}

uint32_t NAME(fdiv, divsf3)(uint32_t a, uint32_t b) {
    uint32_t sign = (a ^ b) & SIGN;
    a &= ~SIGN, b &= ~SIGN;
    if (is_zero_or_not_finite(a) || is_zero_or_not_finite(b)) {
        if (a > INFINITE || b > INFINITE || a == b) return NOT_A_NUMBER;
        return a > b ? sign | INFINITE : sign;
    }
    Parts x = normal_parts(a), y = normal_parts(b);
    uint32_t quotient = 0, rest = x.digits;
    while (!(quotient >> 26)) {  // long division, in four steps of seven bits
        rest <<= 7;
        quotient = (quotient << 7) + rest / y.digits;
        rest %= y.digits;
    }
    return nearest(quotient | (rest != 0), x.exponent - y.exponent + BIAS + 1, sign);
}

uint32_t NAME(ui2f, floatunsisf)(uint32_t number) {
    if (number & SIGN) return nearest(sticky_shift(number, 1), BIAS + 30, 0);
    return number ? nearest(number, BIAS + 29, 0) : 0;
}

uint32_t NAME(i2f, floatsisf)(uint32_t number) {
    return (number & SIGN) | NAME(ui2f, floatunsisf)(number & SIGN ? -number : number);
}

// Toward zero. C leaves open what a float out of range gives, and CPUs differ: clamp it first.
uint32_t NAME(f2uiz, fixunssfsi)(uint32_t a) {
    uint32_t shift = BIAS + 31 - (a << 1 >> 24);
    return shift > 31 ? 0 : (a << 8 | SIGN) >> shift;
}

uint32_t NAME(f2iz, fixsfsi)(uint32_t a) {
    uint32_t size = NAME(f2uiz, fixunssfsi)(a);
    return a & SIGN ? -size : size;
}

int NAME(fcmpun, unordsf2)(uint32_t a, uint32_t b) {
    return a << 1 > INFINITE << 1 || b << 1 > INFINITE << 1;
}

// -1, 0 or 1 as a is less than, equal to or greater than b. It is 1 for a NaN.
static __attribute__((noinline)) int compare(uint32_t a, uint32_t b) {
    if (NAME(fcmpun, unordsf2)(a, b)) return 1;
    int32_t x = (int32_t)(a & SIGN ? SIGN - a : a), y = (int32_t)(b & SIGN ? SIGN - b : b);
    return x < y ? -1 : x > y;
}

#ifdef __arm__
int __aeabi_fcmpeq(uint32_t a, uint32_t b) { return compare(a, b) == 0; }
int __aeabi_fcmplt(uint32_t a, uint32_t b) { return compare(a, b) < 0; }
int __aeabi_fcmple(uint32_t a, uint32_t b) { return compare(a, b) <= 0; }
int __aeabi_fcmpgt(uint32_t a, uint32_t b) { return compare(b, a) < 0; }
int __aeabi_fcmpge(uint32_t a, uint32_t b) { return compare(b, a) <= 0; }
#else
int __eqsf2(uint32_t a, uint32_t b) { return compare(a, b); }
int __nesf2(uint32_t a, uint32_t b) { return compare(a, b); }
int __ltsf2(uint32_t a, uint32_t b) { return compare(a, b); }
int __lesf2(uint32_t a, uint32_t b) { return compare(a, b); }
int __gtsf2(uint32_t a, uint32_t b) { return -compare(b, a); }
int __gesf2(uint32_t a, uint32_t b) { return -compare(b, a); }
#endif

#endif
