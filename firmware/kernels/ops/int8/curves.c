// SOFTMAX and the activation functions, in the fixed-point arithmetic of the reference.
#include "fixed_curves.h"
#include "int8.h"

// The factor leads to Q5.
void run_softmax(const Job *job, const SoftmaxStep *p) {
    const int8_t *in = row_of(job, &p->x, job->first);
    int8_t *out = row_of(job, &p->y, job->first);
    int32_t *known = data_of(job, p->scratch);  // each difference's exponential, once it is met
    memset(known, -1, 4 * 256);
    for (int32_t row = job->first; row < job->end; row++, in += p->depth) {
        int32_t top = -128;
        for (int32_t i = 0; i < p->depth; i++) top = max32(top, in[i]);
        uint32_t sum = 0;  // Q12
        for (int32_t i = 0; i < p->depth; i++) {
            int32_t below = top - in[i];
            if (known[below] < 0)
                known[below] = below > p->radius ? 0 : exponential(scaled(-below, &p->factor), 5);
            if (!(sum >> 31)) sum += ((uint32_t)known[below] + (1 << 11)) >> 12;
        }
        int32_t bits = 35;
        for (; !(sum >> 31); bits--) sum <<= 1;
        int32_t reciprocal = shifted_up(two_over_one_plus((int32_t)(sum & INT32_MAX)), 1);
        for (int32_t i = 0; i < p->depth; i++) {
            int32_t share = product(reciprocal, known[top - in[i]]);
            *out++ = (int8_t)min32((bits > 31 ? 0 : shifted_down(share, bits)) - 128, 127);
        }
    }
}

static int32_t sigmoid(Kind kind, const SigmoidStep *p, int32_t x) {
    if (x <= -p->radius) return -128;
    if (x >= p->radius) return 127;
    x = scaled(x, &p->factor);
    if (!x) return 0;
    int32_t ratio = two_over_one_plus(exponential(x < 0 ? x : -x, kind == TANH ? 5 : 4));
    if (kind == TANH) {
        int32_t magnitude = shifted_up(ratio - (1 << 29), 2);
        return shifted_down(x < 0 ? -magnitude : magnitude, 24);
    }
    int32_t upper = shifted_up(ratio, 1);
    return shifted_down(x < 0 ? INT32_MAX - upper : upper, 23) - 128;
}

static int32_t short_of(int32_t x) { return clamp(x, INT16_MIN, INT16_MAX); }

static int32_t hard_swish(const HardSwishStep *p, int32_t x) {
    int32_t gate = x *= 128, shift = p->to_gate.shift;
    if (shift > 0) gate = short_of(shifted_up(gate, shift - 1));
    gate = (gate * p->to_gate.multiplier + (1 << 14)) >> 15;
    gate = shift > 0 ? short_of(2 * gate) : shifted_down(gate, -shift);
    x = (x * p->to_output.multiplier + (1 << 14)) >> 15;
    return shifted_down(((gate + (1 << 15)) >> 1) * x / (1 << 15), -p->to_output.shift);
}

SMALL void run_rescale(const Job *job, const RescaleStep *p) {
    const int8_t *in = data_of(job, p->x);
    int8_t *out = data_of(job, p->y);
    for (int32_t i = 0; i < 256; i++) {
        int32_t x = (p->is_unsigned ? in[i] & 0xFF : in[i]) - p->in_zero_point;
        x = scaled(x, x >= 0 ? &p->positive : &p->negative);
        out[i] = limited(p->limits, x, p->out_zero_point);
    }
}

SMALL NOINLINE void sigmoids(const Job *job, const SigmoidStep *p, Kind kind) {
    const int8_t *in = data_of(job, p->x);
    int8_t *out = data_of(job, p->y);
    for (int32_t i = 0; i < 256; i++)
        out[i] = limited(NO_LIMITS, sigmoid(kind, p, in[i] - p->in_zero_point), p->out_zero_point);
}

void run_logistic(const Job *job, const LogisticStep *p) { sigmoids(job, p, LOGISTIC); }
void run_tanh(const Job *job, const TanhStep *p) { sigmoids(job, p, TANH); }

SMALL void run_hard_swish(const Job *job, const HardSwishStep *p) {
    const int8_t *in = data_of(job, p->x);
    int8_t *out = data_of(job, p->y);
    for (int32_t i = 0; i < 256; i++)
        out[i] = limited(NO_LIMITS, hard_swish(p, in[i] - p->in_zero_point), p->out_zero_point);
}
