// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#include "steps.h"

Status run_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case DETECT:
        run_detect(job, (const DetectStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}

int32_t detection_entry(void *block) {
    return enlist(block, FINGERPRINT, run_step, FLOAT_DEARNESS);
}
