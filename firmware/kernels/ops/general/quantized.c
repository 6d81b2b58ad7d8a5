// The less usual int8 operators, in the fixed-point arithmetic of the reference.
#include "elements.h"
#include "fixed_curves.h"

INLINE int8_t byte_of(int32_t x, int32_t zero_point) {
    return (int8_t)clamp(clamp(x, -255, 255) + zero_point, INT8_MIN, INT8_MAX);
}

// How far left a number can go before its sign would change.
static int32_t headroom(int32_t x) {
    uint32_t digits = (uint32_t)(x ^ x >> 31) << 1 | 1;
    int32_t bits = 0;
    for (; !(digits >> 24); digits <<= 7) bits += 7;
    for (; !(digits >> 31); digits <<= 1) bits++;
    return bits;
}

// For any shift, where `rescale` takes only those that keep a bit.
static int32_t times(int32_t x, int32_t multiplier, int32_t shift) {
    if (shift < -31) return 0;
    if (shift > 0) x = shifted_up(x, min32(shift, 30));
    return rescale(x, multiplier, min32(shift, 0));
}

void run_squared_difference(const Job *job, const SquaredDifferenceStep *p) {
    FOR_EACH_ELEMENT(job, p, 2) {
        int32_t difference = scaled((*a - p->a_zero_point) * 128, &p->a_factor) -
                             scaled((*b - p->b_zero_point) * 128, &p->b_factor);
        int32_t square = times(difference * difference, p->factor.multiplier, p->factor.shift);
        *y = byte_of(square, p->out_zero_point);
    }
}

static int32_t quotient(int32_t a, int32_t b, const Factor *factor) {
    if (!a || !b) return a * 256;
    if (b < 0) a = -a, b = -b;
    int32_t a_room = headroom(a), b_room = headroom(b);
    int32_t fraction = (int32_t)((uint32_t)b << (b_room + 1) & INT32_MAX);
    int32_t inverse = shifted_up(two_over_one_plus(fraction), 1);
    int32_t shift = factor->shift - (30 - b_room) - a_room;
    return times(rescale(a, inverse, a_room), factor->multiplier, shift);
}

void run_divide(const Job *job, const DivideStep *p) {
    FOR_EACH_ELEMENT(job, p, 2) {
        int32_t x = quotient(*a - p->a_zero_point, *b - p->b_zero_point, &p->factor);
        *y = (int8_t)clamp(byte_of(x, p->out_zero_point), p->limits.low, p->limits.high);
    }
}

// 1 / sqrt(x), by five rounds of Newton's method in Q3.
static Factor inverse_root(int32_t x) {
    const int32_t one = 1 << 28, root_of_a_half = 1518500250;
    if (x <= 1) return (Factor){INT32_MAX, 0};
    int32_t shift = -11;
    for (; x >= 2 * one; x >>= 2) shift--;
    for (; x < one / 2; x <<= 2) shift++;
    int32_t half = shifted_down(x >> 1, 1), root = one;
    for (int i = 0; i < 5; i++) {
        int32_t cube = shifted_up(product(product(root, root), root), 6);
        root = shifted_up(product(one + one / 2, root) - product(half, cube), 3);
    }
    return (Factor){product(root, root_of_a_half) << max32(shift, 0), min32(shift, 0)};
}

void run_inverse_roots(const Job *job, const InverseRootsStep *p) {
    enum { SPARE_BITS = 20 };
    const int8_t *in = data_of(job, p->x);
    int8_t *out = data_of(job, p->y);
    for (int32_t i = 0; i < 256; i++) {
        Factor root = inverse_root(in[i] - p->in_zero_point);
        int32_t x = times(1, root.multiplier, root.shift + SPARE_BITS);
        x = times(x, p->factor.multiplier, p->factor.shift - SPARE_BITS);
        out[i] = in[i] > p->in_zero_point ? byte_of(x, p->out_zero_point) : INT8_MAX;
    }
}

// The output's scale is 2^-7.
void run_normalize(const Job *job, const NormalizeStep *p) {
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        int8_t *y = row_of(job, &p->y, row);
        int32_t squares = 0, zero = p->in_zero_point;
        for (int32_t i = 0; i < p->depth; i++) squares += (x[i] - zero) * (x[i] - zero);
        Factor root = inverse_root(squares);
        for (int32_t i = 0; i < p->depth; i++)
            y[i] = byte_of(times(x[i] - zero, root.multiplier, root.shift + 7), 0);
    }
}

// ln x in Q5, for an x of 1 or more in Q12. Squaring a number shifts its log2 left by a bit.
static int32_t logarithm(int32_t x) {
    const int32_t ln2 = 1488522236;
    int32_t room = headroom(x), log2 = 12 - room - 1;
    x <<= room;  // from 1 to 2, in Q1
    for (int i = 0; i < 26; i++) {
        x = product(x, x);
        log2 = 2 * log2 + (x >> 30);
        if (!(x >> 30)) x <<= 1;
    }
    return product(log2, ln2);
}

// The factor leads to Q5. The output's scale is 2^-4, and its zero point the largest byte.
void run_log_softmax(const Job *job, const LogSoftmaxStep *p) {
    const int32_t beyond_the_output = -(17 << 26);
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        int8_t *y = row_of(job, &p->y, row);
        int32_t top = INT8_MIN, sum = 0;  // Q12
        for (int32_t i = 0; i < p->depth; i++) top = max32(top, x[i]);
        for (int32_t i = 0; i < p->depth; i++) {
            if (top - x[i] > p->radius) continue;
            int32_t share = shifted_down(exponential(scaled(x[i] - top, &p->factor), 5), 12);
            sum += min32(share, INT32_MAX - sum);
        }
        int32_t log_of_sum = logarithm(sum);
        for (int32_t i = 0; i < p->depth; i++) {
            int32_t below = top - x[i] > p->radius ? INT32_MIN : scaled(x[i] - top, &p->factor);
            below = max32(below, beyond_the_output) - log_of_sum;
            y[i] = byte_of(shifted_down(below, 22), INT8_MAX);
        }
    }
}

void run_matrix_product(const Job *job, const MatrixProductStep *p) {
    int32_t a_step = p->a_step, b_step = p->b_step;
    int32_t a_zero = p->a_zero_point, b_zero = p->b_zero_point;
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *a = data_of(job, p->a), *b = data_of(job, p->b);
        int8_t *y = row_of(job, &p->y, row);
        locate(&a, &b, p->axes, p->rank, row);
        for (int32_t column = 0; column < p->width; column++, b += p->b_column_step) {
            int32_t sum = 0;
            for (int32_t i = 0; i < p->depth; i++)
                sum += (a[i * a_step] - a_zero) * (b[i * b_step] - b_zero);
            sum = times(sum, p->factor.multiplier, p->factor.shift);
            y[column] = byte_of(sum, p->out_zero_point);
        }
    }
}
