// Made by tools/generate_steps.py from host_sim/program. Do not edit.
#include "steps.h"

Status run_step(const Job *job, const Step *step) {
    switch (step->kind) {
    case LOOP:
        run_loop(job, (const LoopStep *)step);
        return DONE;
    case REPEAT:
        run_repeat(job, (const RepeatStep *)step);
        return DONE;
    case MOVING_COPY:
        run_moving_copy(job, (const MovingCopyStep *)step);
        return DONE;
    case GATE:
        run_gate(job, (const GateStep *)step);
        return DONE;
    case CELL:
        run_cell(job, (const CellStep *)step);
        return DONE;
    default:
        return UNKNOWN_STEP;
    }
}

int32_t sequence_entry(void *block) {
    return enlist(block, FINGERPRINT, run_step, 0);
}
