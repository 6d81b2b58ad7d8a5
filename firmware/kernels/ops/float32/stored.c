// Reads weights of float32, float16 and int8 as floats.
#include "float32.h"

// A float16 has a sign, 5 bits of exponent with a bias of 15, and 10 of fraction.
INLINE float half_at(const int8_t *at) {
    uint32_t half = (uint8_t)at[0] | (uint32_t)(uint8_t)at[1] << 8;
#ifdef __ARM_FP
    float widened = float_of(half);
    __asm__("vcvtb.f32.f16 %0, %0" : "+t"(widened));
    return widened;
#else
    uint32_t size = half & 0x7FFF, bits = (size << 13) + ((127 - 15) << 23);
    if (size >= 0x7C00) bits |= INFINITY_BITS;
    else if (size < 0x400) bits = bits_of((float)(int32_t)size * 0x1p-24f);
    return float_of(half >> 15 << 31 | bits);
#endif
}

static void dequantize(float *to, int32_t step, const Stored *from, int32_t first, int32_t count) {
    const Encoding encoding = from->encoding;
    const int8_t *at = from->data + first;
    int32_t left = encoding.run - (uint32_t)first % encoding.run;
    int32_t channel = (uint32_t)first / encoding.run % encoding.scale_count;
    for (; count; left = encoding.run) {
        float scale = float_at(from->scales + sizeof(float) * channel);
        left = min32(left, count);
        for (count -= left; left--; to += step) *to = (float)(*at++ - encoding.zero_point) * scale;
        if (++channel == encoding.scale_count) channel = 0;
    }
}

void widen(float *to, int32_t step, const Stored *from, int32_t first, int32_t count) {
    int32_t itemsize = from->encoding.itemsize;
    const int8_t *at = from->data + first * itemsize;
    if (itemsize == sizeof(float)) {
        UNROLLED for (int32_t i = 0; i < count; i++) to[i * step] = float_at(at + 4 * i);
    } else if (itemsize == sizeof(int16_t)) {
        for (; count--; to += step, at += itemsize) *to = half_at(at);
    } else {
        dequantize(to, step, from, first, count);
    }
}

const float *floats_of(const Stored *from, int32_t first, int32_t count, float *room) {
    if (from->encoding.itemsize == sizeof(float) && (uintptr_t)from->data % sizeof(float) == 0)
        return (const float *)from->data + first;
    widen(room, 1, from, first, count);
    return room;
}

void run_widen(const Job *job, const WidenStep *p) {
    Stored stored = {data_of(job, p->weights), data_of(job, p->scales), p->encoding};
    widen(data_of(job, p->y), 1, &stored, 0, p->count);
}
