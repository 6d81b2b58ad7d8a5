// Finds a step's operands, and walks over them.
#include "job.h"

INLINE int8_t *address_of(const Job *job, int32_t place) {
    return job->memories[place & 3] + (place >> 2);
}

void *data_of(const Job *job, Operand operand) {
    return operand.place < 0 ? NULL : address_of(job, operand.place);
}

void find_rows(Rows *rows, const Job *job, const RowOperand *operand, int32_t step) {
    *rows = (Rows){address_of(job, operand->place), operand->count, operand->pitch, step};
}

void *row_of(const Job *job, const RowOperand *operand, int32_t y) {
    Rows rows = {address_of(job, operand->place), operand->count, operand->pitch, 0};
    return row_at(&rows, y);
}

void start_walk(Walk *walk, const Job *job, const RowOperand *y, int32_t inputs, int32_t rank,
                const Axis *axes) {
    walk->job = job;
    walk->operands = y;
    walk->inputs = inputs;
    walk->rank = rank;
    walk->axes = axes;
    walk->row = job->first;
    // As at the end of a row, so that the first run begins the next.
    for (int32_t i = 1; i < rank; i++) walk->position[i] = axes[i].length - 1;
}

bool next_run(Walk *walk) {
    int32_t moving = 1;
    while (moving < walk->rank && walk->position[moving] == walk->axes[moving].length - 1)
        walk->position[moving++] = 0;
    if (moving == walk->rank) {
        int32_t row = walk->row++;
        if (row == walk->job->end) return false;
        walk->a = walk->b = walk->y = row_of(walk->job, walk->operands, row);
        if (walk->inputs > 0) walk->a = row_of(walk->job, walk->operands + 1, row);
        if (walk->inputs > 1) walk->b = row_of(walk->job, walk->operands + 2, row);
        return true;
    }
    walk->position[moving]++;
    const Axis *axis = &walk->axes[moving];
    int32_t y = axis->y, a = axis->a, b = axis->b;
    while (--axis != walk->axes) {  // those within it go back to their starts
        int32_t moves = axis->length - 1;
        y -= moves * axis->y, a -= moves * axis->a, b -= moves * axis->b;
    }
    walk->y += y, walk->a += a, walk->b += b;
    return true;
}
