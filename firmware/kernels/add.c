// ADD and SUB of two tensors of one shape.
#include "layers.h"

void add_rows(const Add *add, const Rows *a, const Rows *b, const Rows *out, int32_t width,
              int32_t channels, int32_t b_channels, int32_t first, int32_t end) {
    for (int32_t y = first; y < end; y++)
        for (int32_t x = 0; x < width; x++) {
            const int8_t *left = row_at(a, y) + x * a->step, *right = row_at(b, y) + x * b->step;
            int8_t *to = row_at(out, y) + x * out->step;
            for (int32_t i = 0; i < channels; i++)
                to[i] = add_one(add, left[i], i < b_channels ? right[i] : add->b_zero_point);
        }
}
