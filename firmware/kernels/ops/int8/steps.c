// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#include "steps.h"

Status run_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case CONV:
        run_conv(job, (const ConvStep *)step);
        return DONE;
    case MULTIPLIERS:
        run_multipliers(job, (const MultipliersStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}

int32_t int8_entry(void *block) {
    return enlist(block, FINGERPRINT, run_step, 0);
}

Status run_usual_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case DEPTHWISE:
        run_depthwise(job, (const DepthwiseStep *)step);
        return DONE;
    case ADD_ROWS:
        run_add_rows(job, (const AddRowsStep *)step);
        return DONE;
    case MAX_POOL:
        run_max_pool(job, (const MaxPoolStep *)step);
        return DONE;
    case AVERAGE_POOL:
        run_average_pool(job, (const AveragePoolStep *)step);
        return DONE;
    case MEAN:
        run_mean(job, (const MeanStep *)step);
        return DONE;
    case SOFTMAX:
        run_softmax(job, (const SoftmaxStep *)step);
        return DONE;
    case QUANTIZE:
        run_quantize(job, (const QuantizeStep *)step);
        return DONE;
    case DEQUANTIZE:
        run_dequantize(job, (const DequantizeStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}

int32_t int8_usual_entry(void *block) {
    return enlist(block, USUAL_FINGERPRINT, run_usual_step, 0);
}

Status run_rare_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case TRANSPOSE_CONV:
        run_transpose_conv(job, (const TransposeConvStep *)step);
        return DONE;
    case RESIZE_NEAREST:
        run_resize_nearest(job, (const ResizeNearestStep *)step);
        return DONE;
    case RESIZE_BILINEAR:
        run_resize_bilinear(job, (const ResizeBilinearStep *)step);
        return DONE;
    case RESCALE:
        run_rescale(job, (const RescaleStep *)step);
        return DONE;
    case LOGISTIC:
        run_logistic(job, (const LogisticStep *)step);
        return DONE;
    case TANH:
        run_tanh(job, (const TanhStep *)step);
        return DONE;
    case HARD_SWISH:
        run_hard_swish(job, (const HardSwishStep *)step);
        return DONE;
    case ADD:
        run_add(job, (const AddStep *)step);
        return DONE;
    case MUL:
        run_mul(job, (const MulStep *)step);
        return DONE;
    case PRELU:
        run_prelu(job, (const PreluStep *)step);
        return DONE;
    case MAXIMUM:
        run_maximum(job, (const MaximumStep *)step);
        return DONE;
    case MINIMUM:
        run_minimum(job, (const MinimumStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}

int32_t int8_rare_entry(void *block) {
    return enlist(block, RARE_FINGERPRINT, run_rare_step, 0);
}
