// An int8 LSTM, in TFLite Micro's arithmetic. Its gates and its cell have 16 bits.
#ifdef __ARM_FEATURE_DSP
#include <arm_acle.h>
#endif

#include "steps.h"

enum { INPUT_GATE, FORGET_GATE, CELL_GATE, OUTPUT_GATE };
enum { LAST_POINT = 255 };

// About 65536 / (1 + e^(-i / 24)). Some are a step above that, so these were fitted to what
// tflite-micro gives for every int16. They are words for the ESP32's sake.
static const int32_t CURVE[LAST_POINT + 1] = {
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794,
    41432, 42064, 42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443,
    48964, 49475, 49975, 50464, 50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374,
    54755, 55125, 55485, 55834, 56174, 56503, 56823, 57133, 57433, 57724, 58007, 58280, 58544,
    58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370, 60565, 60753, 60935, 61110, 61279,
    61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666, 62778, 62886, 62990,
    63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968, 64030,
    64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652,
    64687, 64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019,
    65039, 65060, 65079, 65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234,
    65246, 65258, 65269, 65280, 65291, 65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360,
    65367, 65374, 65381, 65387, 65393, 65399, 65404, 65410, 65415, 65420, 65425, 65429, 65433,
    65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465, 65468, 65471, 65474, 65476,
    65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498, 65500, 65501,
    65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524,
    65525, 65525, 65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529,
    65529, 65530, 65530, 65530, 65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532,
    65532, 65532, 65532, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65533, 65534, 65534,
    65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65535,
};

// The curve at |x| / 2^bits, between its points, times 2^bits. Beyond them it is `top`.
static int32_t curve_at(int32_t x, int32_t bits, int32_t top) {
    int32_t size = x < 0 ? -x : x, point = size >> bits;
    if (point >= LAST_POINT) return top << bits;
    return (CURVE[point] << bits) + (size - (point << bits)) * (CURVE[point + 1] - CURVE[point]);
}

// From 4096ths to 32768ths.
static int32_t logistic_of(int32_t x) {
    int32_t upper = curve_at(3 * x, 9, 65534);
    return (x < 0 ? (1 << 25) - upper + 511 : upper + 512) >> 10;
}

// From units of 2^(shift - 12) to 32768ths. tanh(x) is 2 logistic(2x) - 1.
static int32_t tanh_of(int32_t x, int32_t shift) {
    x = shift >= 0 ? x * (3 << shift) : (3 * x + (1 << (-shift - 1))) >> -shift;
    int32_t size = curve_at(x, 8, 65535) - (1 << 23);
    return (x < 0 ? 127 - size : size + 128) >> 8;
}

static int32_t saturated(int32_t x) { return clamp(x, INT16_MIN, INT16_MAX); }

static int32_t times(int32_t x, const Factor *factor) {
    return saturated(rescale(x, factor->multiplier, factor->shift));
}

static int32_t dot(const int8_t *x, int32_t zero_point, const int8_t *weights, int32_t count) {
    uint32_t sum = 0;
#ifdef __ARM_FEATURE_DSP
    for (int32_t offsets = (uint16_t)-zero_point * 0x10001u; count >= 4; count -= 4) {
        int32_t values = load32(x), word = load32(weights);
        sum = __smlad(__sxtab16(offsets, values), __sxtb16(word), sum);
        sum = __smlad(__sxtab16(offsets, __ror(values, 8)), __sxtb16(__ror(word, 8)), sum);
        x += 4, weights += 4;
    }
#endif
    while (count--) sum += (uint32_t)((x[count] - zero_point) * weights[count]);
    return (int32_t)sum;
}

void run_gate(const Job *job, const GateStep *p) {
    const int8_t *x = data_of(job, p->x), *x_weights = data_of(job, p->x_weights);
    const int8_t *hidden = data_of(job, p->hidden), *weights = data_of(job, p->hidden_weights);
    const int8_t *bias = data_of(job, p->bias);
    for (int32_t unit = job->first; unit < job->end; unit++) {
        int32_t new = dot(x, p->x_zero_point, x_weights + unit * p->x_count, p->x_count);
        int32_t old =
            dot(hidden, p->hidden_zero_point, weights + unit * p->hidden_count, p->hidden_count);
        new = times(wrapping_add(new, load32(bias + sizeof(int32_t) * unit)), &p->x_factor);
        int16_t *y = row_of(job, &p->y, unit);
        *y = (int16_t)saturated(new + times(old, &p->hidden_factor));
    }
}

void run_cell(const Job *job, const CellStep *p) {
    int8_t *hidden = data_of(job, p->hidden);
    int16_t *cell = data_of(job, p->cell);
    const int16_t *gates = data_of(job, p->gates);
    for (int32_t unit = 0, units = p->units; unit < units; unit++, gates++) {
        int32_t kept = logistic_of(gates[FORGET_GATE * units]) * cell[unit];
        int32_t added = logistic_of(gates[INPUT_GATE * units]) * tanh_of(gates[CELL_GATE * units], 0);
        int32_t sum = times(kept, &p->kept_factor) + times(added, &p->added_factor);
        cell[unit] = (int16_t)clamp(sum, p->cell_limits.low, p->cell_limits.high);
        int32_t shown = logistic_of(gates[OUTPUT_GATE * units]) * tanh_of(cell[unit], p->cell_shift);
        hidden[unit] = (int8_t)clamp(times(shown, &p->hidden_factor) + p->hidden_zero_point, -128, 127);
    }
}
