// Operators that go element by element. Strides give them broadcasting, slices and transposes.
#include "steps.h"

typedef struct {
    int32_t count;
    int32_t out, a, b;  // strides
} Axis;

// The axes within one row, innermost first. The parameters of the kind follow them.
typedef struct {
    int32_t rank;
    Axis axes[];
} Walk;

// A factor for numbers of up to 17 bits, with the output's zero point folded into `nudge`.
typedef struct {
    int32_t left, multiplier, nudge, right;
} Gain;

typedef struct {
    int32_t a_zero_point, b_zero_point;
    Gain product;
    Gain positive;  // PRELU's, for an `a` that it does not multiply by `b`
} Product;

INLINE int8_t amplified(int32_t x, Gain gain) {
    x = (int32_t)((uint32_t)x << gain.left);
#ifdef __ARM_FEATURE_DSP
    __asm__("smmulr %0, %0, %1" : "+r"(x) : "r"(gain.multiplier));
#else
    x = doubling_high_multiply(x >> 1, gain.multiplier);
#endif
    return (int8_t)clamp((2 * x + gain.nudge + (x >> 31)) >> gain.right, -128, 127);
}

static void look_up(int8_t *out, const int8_t *in, const int8_t *table, int32_t count) {
    const uint8_t *index = (const uint8_t *)in;
    for (; count >= 4; count -= 4, index += 4, out += 4) {
        out[0] = table[index[0]];
        out[1] = table[index[1]];
        out[2] = table[index[2]];
        out[3] = table[index[3]];
    }
    while (count--) *out++ = table[*index++];
}

// These two work from copies of their parameters, which stores through `out` cannot alias.
NOINLINE void multiply(const Product *parameters, const Axis *axis, int8_t *out, const int8_t *a,
                       const int8_t *b) {
    const Product p = *parameters;
    int32_t a_stride = axis->a, b_stride = axis->b;
    for (int8_t *end = out + axis->count; out != end; a += a_stride, b += b_stride)
        *out++ = amplified((*a - p.a_zero_point) * (*b - p.b_zero_point), p.product);
}

NOINLINE void prelu(const Product *parameters, const Axis *axis, int8_t *out, const int8_t *a,
                    const int8_t *b) {
    const Product p = *parameters;
    int32_t a_stride = axis->a, b_stride = axis->b;
    for (int8_t *end = out + axis->count; out != end; a += a_stride, b += b_stride) {
        int32_t x = *a - p.a_zero_point;
        *out++ = x >= 0 ? amplified(x, p.positive) : amplified(x * (*b - p.b_zero_point), p.product);
    }
}

// Only a copy has an output whose innermost stride may be other than one.
static void run_axis(const Step *step, const void *parameters, const Axis *axis, int8_t *out,
                     const int8_t *a, const int8_t *b) {
    Kind kind = step->kind;
    int32_t count = axis->count;
    if (kind == MUL) {
        multiply(parameters, axis, out, a, b);
        limit(step, out, count);
    } else if (kind == PRELU) {
        prelu(parameters, axis, out, a, b);
    } else if (kind == COPY) {
        int32_t out_stride = axis->out, a_stride = axis->a;
        if (out_stride == 1 && a_stride == 1) memcpy(out, a, count);
        else for (int32_t i = 0; i < count; i++) out[i * out_stride] = a[i * a_stride];
    } else if (kind == FILL) {
        memset(out, *(const int32_t *)parameters, count);
    } else if (kind == LOOKUP) {
        look_up(out, a, b, count);
    } else if (kind == MAXIMUM && axis->a && axis->b) {
        larger_of(out, a, b, count);
    } else {
        for (; count; count--, a += axis->a, b += axis->b)
            *out++ = kind == ADD ? limited(step, add_one(parameters, *a, *b), 0)
                                 : (int8_t)(kind == MAXIMUM ? max32(*a, *b) : min32(*a, *b));
    }
}

void run_walk(const Job *job) {
    const Walk *walk = job->parameters;
    const Axis *axes = walk->axes;
    int32_t inputs = job->step->operand_count - 1;
    for (int32_t y = job->first; y < job->end; y++) {
        int8_t *out = row_at(&job->out, y);
        const int8_t *a = inputs > 0 ? row_at(&job->in[0], y) : out;
        const int8_t *b = inputs > 1 ? row_at(&job->in[1], y) : out;
        int32_t position[MAX_AXES], carry = 0;
        for (int32_t i = 1; i < walk->rank; i++) position[i] = 0;
        while (carry < walk->rank) {
            run_axis(job->step, axes + walk->rank, axes, out, a, b);
            for (carry = 1; carry < walk->rank; carry++) {
                const Axis *axis = &axes[carry];
                int32_t move = position[carry] + 1 < axis->count ? 1 : -position[carry];
                position[carry] += move;
                out += move * axis->out, a += move * axis->a, b += move * axis->b;
                if (move > 0) break;
            }
        }
    }
}
