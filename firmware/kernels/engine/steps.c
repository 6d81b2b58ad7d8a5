// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#include "steps.h"

Status run_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case FETCH:
        run_fetch(job, (const FetchStep *)step);
        return DONE;
    case RAMP:
        run_ramp(job, (const RampStep *)step);
        return DONE;
    case FILL:
        run_fill(job, (const FillStep *)step);
        return DONE;
    case COPY:
        run_copy(job, (const CopyStep *)step);
        return DONE;
    case LOOK_UP:
        run_look_up(job, (const LookUpStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}
