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

typedef struct {
    int32_t a_zero_point, b_zero_point, out_zero_point;
    Factor product;
    Factor positive;  // PRELU's, for an `a` that it does not multiply by `b`
} Product;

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

static __attribute__((noinline)) void multiply(const Step *step, const Product *parameters,
                                               Axis axis, int8_t *out, const int8_t *a,
                                               const int8_t *b) {
    const Product p = *parameters;  // a copy, which stores through `out` cannot alias
    int32_t low = step->low, high = step->high;
    int32_t unchanged_from = step->kind == PRELU ? 0 : INT32_MAX;
    for (int8_t *end = out + axis.count; out != end; a += axis.a, b += axis.b) {
        int32_t x = *a - p.a_zero_point;
        x = x >= unchanged_from ? times(x, p.positive) : times(x * (*b - p.b_zero_point), p.product);
        *out++ = (int8_t)clamp(wrapping_add(x, p.out_zero_point), low, high);
    }
}

// Only a copy has an output whose innermost stride may be other than one.
static void run_axis(const Step *step, const void *parameters, Axis axis, int8_t *out,
                     const int8_t *a, const int8_t *b) {
    Kind kind = step->kind;
    if (kind == COPY) {
        if (axis.out == 1 && axis.a == 1) memcpy(out, a, axis.count);
        else for (int32_t i = 0; i < axis.count; i++) out[i * axis.out] = a[i * axis.a];
    } else if (kind == FILL) {
        memset(out, *(const int32_t *)parameters, axis.count);
    } else if (kind == LOOKUP) {
        look_up(out, a, b, axis.count);
    } else if (kind == MAXIMUM) {
        for (int8_t *end = out + axis.count; out != end; a += axis.a, b += axis.b)
            *out++ = (int8_t)max32(*a, *b);
    } else if (kind == MINIMUM) {
        for (int8_t *end = out + axis.count; out != end; a += axis.a, b += axis.b)
            *out++ = (int8_t)min32(*a, *b);
    } else if (kind == ADD) {
        for (int8_t *end = out + axis.count; out != end; a += axis.a, b += axis.b)
            *out++ = limited(step, add_one(parameters, *a, *b), 0);
    } else {
        multiply(step, parameters, axis, out, a, b);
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
            run_axis(job->step, axes + walk->rank, axes[0], out, a, b);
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
