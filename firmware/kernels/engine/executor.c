// Runs a list of steps: one after another, or as a chain whose steps take turns row by row.
//
// It returns between two rows once its budget is spent, and goes on from there when called again.
#include "checksum.h"
#include "steps.h"

// In int8 products, what keeps a call under two million instructions.
#if defined(__x86_64__)
enum { USUAL_BUDGET = 2000000 };
#elif defined(__ARM_FEATURE_DSP)
enum { USUAL_BUDGET = 950000 };
#elif defined(__thumb__)
enum { USUAL_BUDGET = 440000 };
#else
enum { USUAL_BUDGET = 560000 };
#endif

typedef struct {
    Job job;
    int32_t budget, spent;
} Turn;

static void *pointer(Address address) {
    return (void *)(uintptr_t)(address.low | (uint64_t)address.high << 32);
}

static const Step *after(const Step *step) {
    return (const Step *)((const int32_t *)step + step->words);
}

static int32_t row_cost(const Turn *turn, const Step *step) {
    return step->cost << turn->job.block->dearness[step->blob];
}

// How many of a step's rows the budget allows. Any turn makes one at least. The number is even if
// it can be, because convolutions make pixels in fours, across the ends of rows.
static int32_t affordable(const Turn *turn, const Step *step) {
    int32_t rows = (uint32_t)max32(turn->budget - turn->spent, 0) / (uint32_t)row_cost(turn, step);
    return rows > 1 ? rows & -2 : !turn->spent;
}

static Status run_rows(Turn *turn, const Step *step, int32_t first, int32_t count) {
    Block *block = turn->job.block;
    *(volatile uint32_t *)&block->operator = step->operator;
    turn->job.first = first;
    turn->job.end = first + count;
    turn->spent += count * row_cost(turn, step);
    if (!step->blob) return run_step(&turn->job, step);
    return ((Kernels)pointer(block->kernels[step->blob]))(&turn->job, step);
}

// A step on its own keeps its next row in `tick`.
static Status run_alone(Turn *turn, const Step *step) {
    Block *block = turn->job.block;
    int32_t first = block->tick, count = min32(affordable(turn, step), step->rows - first);
    // A kernel prepares its weights in each call, so a step is not begun late just to be broken off.
    bool waits = count < step->rows - first && turn->spent > turn->budget / 2;
    if (!count || waits) return PAUSED;
    block->tick += count;
    Status status = run_rows(turn, step, first, count);
    return status == DONE && block->tick < step->rows ? PAUSED : status;
}

static int32_t rows_before(const Step *step, int32_t tick) {
    if (tick <= step->delay) return 0;
    return min32((uint32_t)(tick - step->delay - 1) / step->period + 1, step->rows);
}

static Status run_chain(Turn *turn, const Step *head) {
    Block *block = turn->job.block;
    int32_t done[MAX_CHAIN], length = head->chain;
    const Step *step = head;
    for (int32_t i = 0; i < length; i++, step = after(step))
        done[i] = rows_before(step, block->tick + (i < block->position));
    for (int32_t tick = block->tick, next; tick != INT32_MAX; tick = next) {
        next = INT32_MAX;
        step = head;
        for (int32_t i = 0; i < length; i++, step = after(step)) {
            int32_t due = done[i] * step->period + step->delay;
            if (due == tick && done[i] < step->rows) {
                if (turn->spent && turn->spent + row_cost(turn, step) > turn->budget) {
                    block->tick = tick, block->position = i;
                    return PAUSED;
                }
                Status status = run_rows(turn, step, done[i]++, 1);
                if (status != DONE) return status;
                due += step->period;
            }
            if (done[i] < step->rows) next = min32(next, due);
        }
    }
    return DONE;
}

void run_fetch(const Job *job, const FetchStep *p) {
    const int8_t *file = job->memories[FILE_MEMORY];
    if (file) memcpy(data_of(job, p->y), file + p->at, p->size);
    else job->block->read = (Read){p->at, p->y.place, p->size};
}

int32_t engine_entry(void *argument) {
    Block *block = argument;
    if (block->fingerprint) return block->fingerprint == FINGERPRINT ? DONE : OTHER_FORMAT;
    Turn turn = {.job.block = block, .budget = block->budget ? block->budget : USUAL_BUDGET};
    for (int32_t i = 0; i < 4; i++) turn.job.memories[i] = pointer(block->memories[i]);
    if (block->read.size) {
        const void *bytes = data_of(&turn.job, (Operand){block->read.place});
        block->checksum = checksum(block->checksum, bytes, block->read.size);
        block->read.size = 0;
    }
    while (block->cursor < block->end) {
        const Step *step = (const Step *)((const int8_t *)pointer(block->steps) + block->cursor);
        if (!block->skims || (!step->blob && step->kind == FETCH)) {
            Status status = step->period ? run_chain(&turn, step) : run_alone(&turn, step);
            if (status != DONE) return status;
        }
        for (int32_t left = step->chain; left; left--, step = after(step))
            block->cursor += 4 * step->words;
        block->tick = block->position = 0;
        if (block->read.size) return WANTS_READ;
    }
    return DONE;
}
