// Does every float operation on some pairs of numbers, for test_soft_float.py.
#include <stdint.h>

typedef struct {
    union {
        float a;
        int32_t a_signed;
        uint32_t a_unsigned;
    };
    float b, sum, difference, product, quotient, from_signed, from_unsigned;
    int32_t to_signed;
    uint32_t to_unsigned;
    int32_t less, at_most, equal, at_least, greater, unordered;
} Case;

typedef struct {
    int32_t label, count;
    volatile Case cases[];
} Block;

int32_t harness_entry(Block *block) {
    for (volatile Case *c = block->cases; c < block->cases + block->count; c++) {
        c->sum = c->a + c->b, c->difference = c->a - c->b;
        c->product = c->a * c->b, c->quotient = c->a / c->b;
        c->from_signed = (float)c->a_signed, c->from_unsigned = (float)c->a_unsigned;
        c->to_signed = (int32_t)c->a, c->to_unsigned = (uint32_t)c->a;
        c->less = c->a < c->b, c->at_most = c->a <= c->b, c->equal = c->a == c->b;
        c->at_least = c->a >= c->b, c->greater = c->a > c->b;
        c->unordered = __builtin_isunordered(c->a, c->b);
    }
    return 0;
}
