// The steps that follow indices, or find them.
#include "elements.h"

// The indices are data, which Python cannot prove. Hence the clamp.
void run_gather(const Job *job, const GatherStep *p) {
    int32_t size = size_of(p->dtype), list_bytes = p->count * p->rank * size;
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *index = (int8_t *)data_of(job, p->indices) + row / p->sharing * list_bytes;
        const int8_t *x = row_of(job, &p->x, row);
        int8_t *y = row_of(job, &p->y, row);
        for (int32_t i = 0; i < p->count; i++, y += p->run_bytes) {
            const int8_t *run = x;
            for (const Axis *axis = p->axes; axis != p->axes + p->rank; axis++, index += size)
                run += clamp(load(index, p->dtype), 0, axis->length - 1) * axis->a;
            memcpy(y, run, p->run_bytes);
        }
    }
}

INLINE int32_t rank_at(const int8_t *at, int32_t dtype) {
    return dtype == 'b' ? *at : rank_of(load(at, dtype), dtype);
}

static int32_t reduced(const ReduceStep *p, const int8_t *x, int32_t stride) {
    int32_t operation = p->operation, dtype = p->dtype, count = p->count;
    if (operation == OP_SUM || operation == OP_REDUCE_PROD) {
        int32_t total = load(x, dtype);
        for (int32_t i = 1; i < count; i++)
            total = calculate(operation, total, load(x + i * stride, dtype));
        return total;
    }
    // With its bits inverted, the least is the largest.
    bool least = operation == OP_ARG_MIN || operation == OP_REDUCE_MIN || operation == OP_REDUCE_ALL;
    int32_t inverse = least ? -1 : 0, best = rank_at(x, dtype) ^ inverse, found = 0;
    for (int32_t i = 1; i < count; i++) {
        int32_t rank = rank_at(x + i * stride, dtype) ^ inverse;
        if (rank > best) best = rank, found = i;
    }
    bool wants_index = operation == OP_ARG_MAX || operation == OP_ARG_MIN;
    return wants_index ? found : load(x + found * stride, dtype);
}

void run_reduce(const Job *job, const ReduceStep *p) {
    int32_t size = size_of(p->dtype), out_size = size_of(p->out_dtype);
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        int8_t *y = row_of(job, &p->y, row);
        for (int32_t i = 0; i < p->inner; i++)
            store(y + i * out_size, p->out_dtype, reduced(p, x + i * size, p->inner * size));
    }
}

// An insertion sort. Once the list is full, most elements fail at its last place.
void run_top_k(const Job *job, const TopKStep *p) {
    int32_t dtype = p->dtype, size = size_of(dtype);
    for (int32_t row = job->first; row < job->end; row++) {
        const int8_t *x = row_of(job, &p->x, row);
        int32_t *best = row_of(job, &p->y, row);
        for (int32_t i = 0; i < p->depth; i++) {
            int32_t rank = rank_at(x + i * size, dtype), place = min32(i, p->count);
            for (; place && rank > rank_at(x + best[place - 1] * size, dtype); place--)
                if (place < p->count) best[place] = best[place - 1];
            if (place < p->count) best[place] = i;
        }
    }
}
