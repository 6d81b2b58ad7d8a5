// The steps that move elements, whatever their type.
#include "steps.h"

void run_ramp(const Job *job, const RampStep *p) {
    uint8_t *table = data_of(job, p->y);
    for (int32_t i = 0; i < 256; i++) table[i] = (uint8_t)i;
}

static void copy_run(int8_t *y, int32_t y_stride, const int8_t *a, int32_t a_stride, int32_t count,
                     int32_t itemsize) {
    if (y_stride == itemsize && a_stride == itemsize)
        memcpy(y, a, count * itemsize);
    else if (itemsize == 1 && y_stride == 1 && !a_stride)
        memset(y, *a, count);
    else if (itemsize == 1)
        for (int32_t i = 0; i < count; i++) y[i * y_stride] = a[i * a_stride];
    else if (itemsize == 4)
        for (int32_t i = 0; i < count; i++) __builtin_memcpy(y + i * y_stride, a + i * a_stride, 4);
    else
        for (int32_t i = 0; i < count; i++) memcpy(y + i * y_stride, a + i * a_stride, itemsize);
}

void run_fill(const Job *job, const FillStep *p) {
    Walk walk;
    for (start_walk(&walk, job, &p->y, 0, p->rank, p->axes); next_run(&walk);)
        copy_run(walk.y, p->axes->y, (const int8_t *)&p->value, 0, p->axes->length, p->itemsize);
}

void run_copy(const Job *job, const CopyStep *p) {
    Walk walk;
    for (start_walk(&walk, job, &p->y, 1, p->rank, p->axes); next_run(&walk);)
        copy_run(walk.y, p->axes->y, walk.a, p->axes->a, p->axes->length, p->itemsize);
}

void run_look_up(const Job *job, const LookUpStep *p) {
    const int8_t *table = data_of(job, p->table);
    Walk walk;
    for (start_walk(&walk, job, &p->y, 1, p->rank, p->axes); next_run(&walk);) {
        const uint8_t *index = (const uint8_t *)walk.a;
        int8_t *out = walk.y;
        int32_t count = p->axes->length;
        for (; count >= 4; count -= 4, index += 4, out += 4) {
            out[0] = table[index[0]];
            out[1] = table[index[1]];
            out[2] = table[index[2]];
            out[3] = table[index[3]];
        }
        while (count--) *out++ = table[*index++];
    }
}
