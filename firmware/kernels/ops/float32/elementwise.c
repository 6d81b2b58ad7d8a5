// The activations and the arithmetic. Along a run, an operand moves by one element or by none.
#include "float32.h"

enum { CHUNK = 64 };

// Floats of one sign are in the order of their bits, which any CPU compares quickly.
void limit(Limits limits, float *y, int32_t count) {
    if (!limits.high) return;
    uint32_t low = bits_of(limits.low == INT8_MIN ? -LARGEST_FLOAT : (float)limits.low);
    uint32_t high = bits_of(limits.high == INT8_MAX ? LARGEST_FLOAT : (float)limits.high);
    for (float *end = y + count; y != end; y++) {
        uint32_t bits = bits_of(*y);
        if (bits > (low | SIGN_BIT)) *y = float_of(is_nan(*y) ? NAN_BITS : low);
        else if ((int32_t)bits > (int32_t)high) *y = float_of(is_nan(*y) ? NAN_BITS : high);
    }
}

void map_unary(const Job *job, const UnaryStep *p, UnaryRun run) {
    Walk walk;
    for (start_walk(&walk, job, &p->y, 1, p->rank, p->axes); next_run(&walk);)
        run((float *)walk.y, (const float *)walk.a, p->axes->length, p->alpha);
}

void map_binary(const Job *job, const BinaryStep *p, BinaryRun run) {
    int32_t length = p->axes->length, a_step = p->axes->a != 0, b_step = p->axes->b != 0;
    Stored a = {.encoding.itemsize = p->a_itemsize}, b = {.encoding.itemsize = p->b_itemsize};
    float a_room[CHUNK], b_room[CHUNK];
    Walk walk;
    for (start_walk(&walk, job, &p->y, 2, p->rank, p->axes); next_run(&walk);) {
        a.data = walk.a, b.data = walk.b;
        for (int32_t first = 0; first < length; first += CHUNK) {
            int32_t count = min32(CHUNK, length - first);
            const float *as = floats_of(&a, first * a_step, a_step ? count : 1, a_room);
            const float *bs = floats_of(&b, first * b_step, b_step ? count : 1, b_room);
            run((float *)walk.y + first, as, a_step, bs, b_step, count);
        }
        limit(p->limits, (float *)walk.y, length);
    }
}

UNARY(relu, larger(x, 0))
UNARY(relu6, smaller(larger(x, 0), 6))
UNARY(leaky_relu, x > 0 ? x : x * alpha)
UNARY(hard_swish, x * smaller(6, larger(0, x + 3)) / 6)
UNARY(logistic, logistic_of(x))
UNARY(tanh, tanh_of(x))

BINARY(add, a + b)
BINARY(sub, a - b)
BINARY(mul, a * b)
BINARY(prelu, a >= 0 ? a : a * b)
BINARY(maximum, a > b ? a : b)
BINARY(minimum, a < b ? a : b)
