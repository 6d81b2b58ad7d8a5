// The functions of one float or two.
#include "maths.h"

#define ALL_WHOLE 0x1p23f  // no float from here on has a fraction

INLINE float signed_as(float size, float x) {
    return float_of(bits_of(size) | (bits_of(x) & SIGN_BIT));
}

// Halves go to the even neighbour, as the sum's own rounding does.
static float nearest_whole(float x) {
    return magnitude(x) < ALL_WHOLE ? signed_as(magnitude(x) + ALL_WHOLE - ALL_WHOLE, x) : x;
}

static float floor_of(float x) {
    float whole = nearest_whole(x);
    return whole > x ? whole - 1 : whole;
}

// sin(x + quarters * pi / 2). Each part of pi / 2 but the last is short, so up to 100,000 or so
// its multiples are exact. Further out the error grows to that of x's own last bit.
static float sine(float x, int32_t quarters) {
    if (!(magnitude(x) < ALL_WHOLE)) return x - x;
    float turns = nearest_whole(x * 0.636619772f);
    float r = x - turns * 1.5703125f - turns * 4.82559204e-4f - turns * 1.26659870e-6f;
    r -= turns * 9.92093518e-10f;
    float z = r * r, y;
    quarters += (int32_t)turns;
    if (quarters & 1)
        y = 1 - z * (0.5f - z * (1.0f / 24 - z * (1.0f / 720 - z * (1.0f / 40320))));
    else
        y = r - r * z * (1.0f / 6 - z * (1.0f / 120 - z * (1.0f / 5040 - z * (1.0f / 362880))));
    return quarters & 2 ? -y : y;
}

static float gelu(float x, bool approximates) {
    if (!approximates) return 0.5f * x * erfc_of(x * -0.707106781f);
    return 0.5f * x * (1 + tanh_of(0.797884561f * (x + 0.044715f * x * x * x)));
}

static float unary(int32_t operation, bool approximates, float x) {
    switch (operation) {
    case OP_ABS: return magnitude(x);
    case OP_NEG: return -x;
    case OP_SQUARE: return x * x;
    case OP_SQRT: return square_root(x);
    case OP_RSQRT: return 1 / square_root(x);
    case OP_EXP: return exp_of(x);
    case OP_LOG: return log_of(x);
    case OP_SIN: return sine(x, 0);
    case OP_COS: return sine(x, 1);
    case OP_FLOOR: return floor_of(x);
    case OP_CEIL: return -floor_of(-x);
    case OP_ROUND: return nearest_whole(x);
    case OP_SIGN: return x > 0 ? 1 : x < 0 ? -1 : 0;
    case OP_ELU: return x < 0 ? expm1_of(x) : x;
    case OP_GELU: return gelu(x, approximates);
    case OP_RELU_0_TO_1: return within(x, 0, 1);
    default: return within(x, -1, 1);
    }
}

void run_unary(const Job *job, const UnaryStep *p) {
    FOR_EACH_ELEMENT(job, p, 1) *(float *)y = unary(p->operation, p->approximates, float_at(a));
}

// A result that is no number, as the log of one below zero, becomes the least byte.
void run_tabulate(const Job *job, const TabulateStep *p) {
    const int8_t *in = data_of(job, p->x);
    int8_t *out = data_of(job, p->y);
    for (int32_t i = 0; i < 256; i++) {
        float x = p->in_scale * (float)(in[i] - p->in_zero_point);
        float y = unary(p->operation, p->approximates, x);
        // The reference rounds halves away from zero, but for a root, which it rounds down.
        bool is_root = p->operation == OP_SQRT;
        y = is_root ? y / p->out_scale : y * (1 / p->out_scale);
        int32_t halves = (int32_t)(2 * (is_nan(y) ? -255 : within(y, -255, 255)));
        int32_t steps = is_root ? halves / 2 : halves - halves / 2;
        out[i] = (int8_t)clamp(steps + p->out_zero_point, INT8_MIN, INT8_MAX);
    }
}

// Small whole powers are products, which keep more digits than a logarithm does.
float power(float base, float exponent) {
    bool is_whole = exponent == nearest_whole(exponent);
    if (is_whole && magnitude(exponent) <= 16) {
        float result = 1;
        for (int32_t bits = (int32_t)magnitude(exponent); bits; bits >>= 1, base *= base)
            if (bits & 1) result *= base;
        return exponent < 0 ? 1 / result : result;
    }
    float size = magnitude(base) == 1 ? 1 : exp_of(exponent * log_of(magnitude(base)));
    if (!(base < 0)) return size;
    if (!is_whole) return float_of(NAN_BITS);
    return exponent / 2 == nearest_whole(exponent / 2) ? size : -size;
}

// Long division, each of whose subtractions is exact. The result has the divisor's sign.
static float modulo(float a, float b) {
    float rest = magnitude(a), size = magnitude(b), part = size;
    if (!(rest <= LARGEST_FLOAT && size > 0)) return float_of(NAN_BITS);
    while (2 * part <= rest) part *= 2;
    for (; rest >= size; part /= 2)
        if (rest >= part) rest -= part;
    rest = signed_as(rest, a);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static float binary(int32_t operation, float a, float b) {
    switch (operation) {
    case OP_DIV: return a / b;
    case OP_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case OP_POW: return power(a, b);
    case OP_FLOOR_DIV: return floor_of(a / b);
    case OP_FLOOR_MOD: return modulo(a, b);
    default: return a + b;
    }
}

void run_binary(const Job *job, const BinaryStep *p) {
    Bounds bounds = bounds_of(p->limits);
    FOR_EACH_ELEMENT(job, p, 2) {
        float result = binary(p->operation, float_at(a), float_at(b));
        *(float *)y = p->limits.high ? within(result, bounds.low, bounds.high) : result;
    }
}
