// CONV_2D and FULLY_CONNECTED.
#include "channel.h"

static void gather(const Conv *c, int32_t y, int32_t x, int32_t first, int32_t n, int16_t *to) {
    for (int32_t ky = 0; ky < c->kernel_height; ky++)
        for (int32_t kx = 0; kx < c->kernel_width; kx++) {
            int32_t iy = y * c->stride_y - c->pad_top + ky * c->dilation_y;
            int32_t ix = x * c->stride_x - c->pad_left + kx * c->dilation_x;
            bool inside = iy >= 0 && iy < c->in_height && ix >= 0 && ix < c->in_width;
            const int8_t *from = inside ? row_at(&c->in, iy) + ix * c->in.step + first : NULL;
            for (int32_t i = 0; i < n; i++) *to++ = from ? from[i] - c->in_zero_point : 0;
        }
}

void conv_rows(const Conv *c, int32_t first, int32_t end) {
    int32_t ins = (uint32_t)c->in_channels / c->groups, outs = (uint32_t)c->out_channels / c->groups;
    int32_t depth = c->kernel_height * c->kernel_width * ins;
    int16_t *window = c->scratch;
    for (int32_t y = first; y < end; y++)
        for (int32_t x = 0; x < c->out_width; x++) {
            int8_t *out = row_at(&c->out, y) + x * c->out.step;
            for (int32_t group = 0; group < c->groups; group++) {
                gather(c, y, x, group * ins, ins, window);
                for (int32_t o = group * outs; o < (group + 1) * outs; o++) {
                    uint32_t sum = bias_of(c, o);
                    for (int32_t i = 0; i < depth; i++)
                        sum += window[i] * (c->weights[o * depth + i] - c->weight_zero_point);
                    out[o] = output_of(c, o, sum);
                }
            }
        }
}
