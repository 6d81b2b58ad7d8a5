// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#include "steps.h"

Status run_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case CALCULATE:
        run_calculate(job, (const CalculateStep *)step);
        return DONE;
    case COMPARE:
        run_compare(job, (const CompareStep *)step);
        return DONE;
    case COPY_WHERE:
        run_copy_where(job, (const CopyWhereStep *)step);
        return DONE;
    case CAST:
        run_cast(job, (const CastStep *)step);
        return DONE;
    case COUNT:
        run_count(job, (const CountStep *)step);
        return DONE;
    case GATHER:
        run_gather(job, (const GatherStep *)step);
        return DONE;
    case REDUCE:
        run_reduce(job, (const ReduceStep *)step);
        return DONE;
    case TOP_K:
        run_top_k(job, (const TopKStep *)step);
        return DONE;
    case SQUARED_DIFFERENCE:
        run_squared_difference(job, (const SquaredDifferenceStep *)step);
        return DONE;
    case DIVIDE:
        run_divide(job, (const DivideStep *)step);
        return DONE;
    case INVERSE_ROOTS:
        run_inverse_roots(job, (const InverseRootsStep *)step);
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
    default:
        return UNKNOWN_STEP;
    }
}

int32_t general_entry(void *block) {
    return enlist(block, FINGERPRINT, run_step, 0);
}
