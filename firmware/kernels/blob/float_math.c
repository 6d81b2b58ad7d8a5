#include "float_math.h"

enum { FRACTION_BITS = 23, BIAS = 127 };
#define LEADING_ONE (1u << FRACTION_BITS)

// ln 2 in two parts, of which the first is short enough for any multiple that we take to be exact.
#define LN2_HIGH 0.693359375f
#define LN2_LOW -2.12194440e-4f
#define LOG2_E 1.44269504f

INLINE float two_to_the(int32_t power) {
    return float_of((uint32_t)(power + BIAS) << FRACTION_BITS);
}

// e^x is 2^power * (1 + the result). What is left of x is small enough for a Taylor series.
static float excess(float x, int32_t *power) {
    *power = (int32_t)(x * LOG2_E + (bits_of(x) & SIGN_BIT ? -0.5f : 0.5f));
    float whole = (float)*power, r = x - whole * LN2_HIGH - whole * LN2_LOW;
    float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    return r + r * r * (0.5f + r * (1.0f / 6 + r * tail));
}

float exp_of(float x) {
    if (is_nan(x)) return x;
    if (magnitude(x) > 104) return bits_of(x) & SIGN_BIT ? 0 : float_of(INFINITY_BITS);
    int32_t power;
    float digits = 1 + excess(x, &power);
    // In two steps, since a result may be finite or denormal where its power of two is not.
    return digits * two_to_the(power / 2) * two_to_the(power - power / 2);
}

float expm1_of(float x) {
    if (!(magnitude(x) < 16)) return exp_of(x) - 1;
    int32_t power;
    float rest = excess(x, &power), scale = two_to_the(power);
    return scale * rest + (scale - 1);
}

float logistic_of(float x) { return 1 / (1 + exp_of(-x)); }

float tanh_of(float x) {
    float size = 1;
    if (!(magnitude(x) > 10)) {
        float grown = expm1_of(2 * magnitude(x));
        size = grown / (grown + 2);
    }
    return bits_of(x) & SIGN_BIT ? -size : size;
}

// A finite float above 0 is digits * 2^(power - 23), where the digits have a leading one.
static uint32_t digits_of(float x, int32_t *power) {
    uint32_t bits = bits_of(x);
    for (*power = -BIAS; bits < LEADING_ONE; bits <<= 1) --*power;
    *power += (int32_t)(bits >> FRACTION_BITS);
    return bits % LEADING_ONE + LEADING_ONE;
}

float log_of(float x) {
    if (x == 0) return -float_of(INFINITY_BITS);
    if (bits_of(x) >= INFINITY_BITS) return x > 0 ? x : float_of(NAN_BITS);
    int32_t power;
    float m = (float)(int32_t)digits_of(x, &power) * two_to_the(-FRACTION_BITS);
    if (m > 1.41421356f) m *= 0.5f, power++;
    // ln m is twice the inverse tanh of s.
    float s = (m - 1) / (m + 1), z = s * s, whole = (float)power;
    float tail = z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9))));
    return whole * LN2_HIGH + (2 * s + (s * tail + whole * LN2_LOW));
}

// For x >= 0, erfc(x) e^(x^2) / t is smooth in t = 1 / (1 + x / 2). This is its least-squares fit.
float erfc_of(float x) {
    float t = 1 / (1 + 0.5f * magnitude(x)), u = t - 0.5f;
    float fit = -0.103338749f + u * (0.0960717425f + u * (0.0499575809f + u * -0.0624524951f));
    fit = 0.558940887f + u * (0.145760536f + u * (-0.171924934f + u * fit));
    float upper = t * (0.510791361f + u * (0.687160730f + u * fit)) * exp_of(-x * x);
    return bits_of(x) & SIGN_BIT ? 2 - upper : upper;
}

float square_root(float x) {
#if defined(__ARM_FP)
    __asm__("vsqrt.f32 %0, %0" : "+t"(x));
    return x;
#else
    if (x == 0) return x;
    if (bits_of(x) >= INFINITY_BITS) return x > 0 ? x : float_of(NAN_BITS);
    int32_t power;
    uint32_t rest = digits_of(x, &power), root = 0;
    rest <<= 1 + (power & 1);
    // A bit at a time, and one more to round by. A root never lies on a tie.
    for (uint32_t bit = 2 * LEADING_ONE; bit; bit >>= 1, rest <<= 1)
        if (rest >= 2 * root + bit) rest -= 2 * root + bit, root += bit;
    return float_of(((uint32_t)((power >> 1) + BIAS - 1) << FRACTION_BITS) + (root + 1) / 2);
#endif
}
