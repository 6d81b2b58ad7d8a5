// Integers, comparisons and casts.
#include "elements.h"

int32_t load(const int8_t *at, int32_t dtype) {
    if (dtype == 'b') return *at;
    if (dtype == 'B') return (uint8_t)*at;
    int32_t low = load32(at);
    if (dtype != 'q' || load32(at + 4) == low >> 31) return low;
    return at[7] < 0 ? INT32_MIN : INT32_MAX;
}

void store(int8_t *at, int32_t dtype, int32_t value) {
    for (int32_t size = size_of(dtype); size--; value >>= 8) *at++ = (int8_t)value;
}

INLINE int32_t negated(int32_t a) { return (int32_t)-(uint32_t)a; }
INLINE int32_t multiplied(int32_t a, int32_t b) { return (int32_t)((uint32_t)a * (uint32_t)b); }

static int32_t divided(int32_t operation, int32_t a, int32_t b) {
    if (!b) return 0;
    int32_t quotient = b == -1 ? negated(a) : a / b;
    int32_t rest = wrapping_add(a, negated(multiplied(quotient, b)));
    if (operation != OP_DIV && rest && (rest < 0) != (b < 0)) quotient--, rest += b;
    return operation == OP_FLOOR_MOD ? rest : quotient;
}

int32_t calculate(int32_t operation, int32_t a, int32_t b) {
    switch (operation) {
    case OP_ADD:
    case OP_SUM: return wrapping_add(a, b);
    case OP_SUB: return wrapping_add(a, negated(b));
    case OP_MUL:
    case OP_SQUARE:
    case OP_REDUCE_PROD: return multiplied(a, b);
    case OP_MAXIMUM: return max32(a, b);
    case OP_MINIMUM: return min32(a, b);
    case OP_NEG: return negated(a);
    case OP_ABS: return a < 0 ? negated(a) : a;
    case OP_SIGN: return clamp(a, -1, 1);
    case OP_LOGICAL_AND: return a && b;
    case OP_LOGICAL_OR: return a || b;
    case OP_LOGICAL_NOT: return !a;
    default: return divided(operation, a, b);
    }
}

void run_calculate(const Job *job, const CalculateStep *p) {
    FOR_EACH_ELEMENT(job, p, 2)
        store(y, p->dtype, calculate(p->operation, load(a, p->dtype), load(b, p->dtype)));
}

static bool holds(const CompareStep *p, int32_t a, int32_t b) {
    if (p->dtype == 'f' && (is_nan(float_of(a)) || is_nan(float_of(b))))
        return p->operation == OP_NOT_EQUAL;
    a = rank_of(a, p->dtype), b = rank_of(b, p->dtype);
    if (p->a_factor.multiplier) {
        a = rescale((a - p->a_zero_point) * 256, p->a_factor.multiplier, p->a_factor.shift);
        b = rescale((b - p->b_zero_point) * 256, p->b_factor.multiplier, p->b_factor.shift);
    }
    switch (p->operation) {
    case OP_LESS: return a < b;
    case OP_LESS_EQUAL: return a <= b;
    case OP_GREATER: return a > b;
    case OP_GREATER_EQUAL: return a >= b;
    case OP_EQUAL: return a == b;
    default: return a != b;
    }
}

void run_compare(const Job *job, const CompareStep *p) {
    FOR_EACH_ELEMENT(job, p, 2) *y = holds(p, load(a, p->dtype), load(b, p->dtype));
}

void run_copy_where(const Job *job, const CopyWhereStep *p) {
    FOR_EACH_ELEMENT(job, p, 2)
        if (*b) memcpy(y, a, p->itemsize);
}

static int32_t converted(const CastStep *p, int32_t value) {
    if (p->gives_bools) return rank_of(value, p->dtype) != 0;
    if ((p->dtype == 'f') == (p->out_dtype == 'f')) return value;
    if (p->out_dtype == 'f') return (int32_t)bits_of((float)value);
    float x = float_of(value);
    if (bits_of(magnitude(x)) < bits_of(0x1p31f)) return (int32_t)x;
    return is_nan(x) ? 0 : value < 0 ? INT32_MIN : INT32_MAX;
}

void run_cast(const Job *job, const CastStep *p) {
    FOR_EACH_ELEMENT(job, p, 1) store(y, p->out_dtype, converted(p, load(a, p->dtype)));
}

void run_count(const Job *job, const CountStep *p) {
    int8_t *y = data_of(job, p->y);
    for (int32_t i = 0; i < p->count; i++)
        store(y + i * size_of(p->dtype), p->dtype, wrapping_add(p->start, multiplied(i, p->delta)));
}
