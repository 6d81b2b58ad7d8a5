// Loops. The executor knows nothing of them: their last step sets its cursor back.
#include "steps.h"

typedef struct {
    int32_t turn, turns;
    int32_t body;  // where its first step lies
    uint32_t checksum;
} Record;

void run_loop(const Job *job, const LoopStep *p) {
    const Block *block = job->block;
    Record *record = data_of(job, p->record);
    *record = (Record){0, p->turns, block->cursor + (int32_t)sizeof *p, block->checksum};
}

void run_repeat(const Job *job, const RepeatStep *p) {
    Record *record = data_of(job, p->record);
    if (++record->turn == record->turns) return;
    job->block->cursor = record->body - (int32_t)sizeof *p;  // the executor then passes this step
    // Streamed weights count once, as they did when the load skimmed them.
    job->block->checksum = record->checksum;
}

void run_moving_copy(const Job *job, const MovingCopyStep *p) {
    const Record *record = data_of(job, p->record);
    int32_t y_moved = record->turn * p->y_move, a_moved = record->turn * p->a_move;
    int32_t count = p->axes->length, size = p->itemsize;
    if (p->axes->y == size && p->axes->a == size) size *= count, count = 1;
    Walk walk;
    for (start_walk(&walk, job, &p->y, 1, p->rank, p->axes); next_run(&walk);)
        for (int32_t i = 0; i < count; i++)
            memcpy(walk.y + y_moved + i * p->axes->y, walk.a + a_moved + i * p->axes->a, size);
}
