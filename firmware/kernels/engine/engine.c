// Runs a list of steps: one after another, or as a chain whose steps take turns row by row.
#include "steps.h"

typedef struct {
    volatile uint32_t operator;  // the one that is running, for a profiler to watch
    int32_t first, end;          // the steps to run, as offsets in bytes
    uint32_t steps[2];           // an address, low word first
    uint32_t memories[4][2];
} Block;

static int8_t *pointer(const uint32_t *address, int32_t offset) {
    return (int8_t *)(uintptr_t)((address[0] | (uint64_t)address[1] << 32) + (uint32_t)offset);
}

static int8_t *address_of(const Block *block, int32_t place) {
    return pointer(block->memories[place & 3], place >> 2);
}

static const Step *step_at(const Block *block, int32_t at) {
    return (const Step *)pointer(block->steps, at);
}

static void run_rows(Block *block, int32_t at, int32_t first, int32_t end) {
    const Step *step = step_at(block, at);
    block->operator = step->operator;
    Job job;
    job.step = step;
    job.parameters = step->operands + step->operand_count;
    job.scratch = address_of(block, step->scratch);
    job.first = first;
    job.end = end;
    for (int32_t i = 0; i < step->operand_count; i++) {
        const Operand *operand = &step->operands[i];
        Rows *rows = i ? &job.in[i - 1] : &job.out;
        *rows = (Rows){address_of(block, operand->place), operand->count, operand->pitch, 0};
    }
    Kind kind = step->kind;
    if (kind <= TRANSPOSE_CONV) run_convolution(&job);
    else if (kind >= FILL) run_walk(&job);
    else if (kind >= RESCALE) run_curve(&job);
    else if (kind == ADD_ROWS) run_add_rows(&job);
    else if (kind == MULTIPLIERS) run_multipliers(&job);
    else if (kind <= AVERAGE_POOL) run_pool(&job);
    else if (kind == MEAN) run_mean(&job);
    else if (kind == SOFTMAX) run_softmax(&job);
    else if (kind <= RESIZE_BILINEAR) run_resize(&job);
    else if (kind == QUANTIZE) run_quantize(&job);
    else run_dequantize(&job);
}

// Returns the offset of the step after the chain.
static int32_t run_chain(Block *block, int32_t start, int32_t length) {
    int32_t done[MAX_CHAIN], at = start;
    memset(done, 0, sizeof done);
    for (int32_t tick = 0, next; tick != INT32_MAX; tick = next) {
        next = INT32_MAX;
        at = start;
        for (int32_t i = 0; i < length; i++) {
            const Step *step = step_at(block, at);
            int32_t due = done[i] * step->period + step->delay;
            if (due == tick && done[i] < step->rows) {
                run_rows(block, at, done[i], done[i] + 1);
                done[i]++;
                due += step->period;
            }
            if (done[i] < step->rows) next = min32(next, due);
            at += 4 * step->words;
        }
    }
    return at;
}

int32_t engine_entry(void *argument) {
    Block *block = argument;
    for (int32_t at = block->first; at < block->end;) {
        const Step *step = step_at(block, at);
        if (step->chain > 1) {
            at = run_chain(block, at, step->chain);
        } else {
            run_rows(block, at, 0, step->rows);
            at += 4 * step->words;
        }
    }
    return 0;
}
