// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#include "steps.h"

Status run_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case UNARY:
        run_unary(job, (const UnaryStep *)step);
        return DONE;
    case TABULATE:
        run_tabulate(job, (const TabulateStep *)step);
        return DONE;
    case BINARY:
        run_binary(job, (const BinaryStep *)step);
        return DONE;
    case TOTAL:
        run_total(job, (const TotalStep *)step);
        return DONE;
    case RUNNING_SUM:
        run_running_sum(job, (const RunningSumStep *)step);
        return DONE;
    case NORMALIZE:
        run_normalize(job, (const NormalizeStep *)step);
        return DONE;
    case LOG_SOFTMAX:
        run_log_softmax(job, (const LogSoftmaxStep *)step);
        return DONE;
    case MATRIX_PRODUCT:
        run_matrix_product(job, (const MatrixProductStep *)step);
        return DONE;
    case LOCAL_RESPONSE:
        run_local_response(job, (const LocalResponseStep *)step);
        return DONE;
    case CONV3D:
        run_conv3d(job, (const Conv3dStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}

int32_t maths_entry(void *block) {
    return enlist(block, FINGERPRINT, run_step, FLOAT_DEARNESS);
}
