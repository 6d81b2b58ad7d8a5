// DEPTHWISE_CONV_2D.
#include "channel.h"

void depthwise_rows(const Conv *c, int32_t first, int32_t end) {
    uint32_t multiplier = (uint32_t)c->out_channels / c->in_channels;
    for (int32_t y = first; y < end; y++)
        for (int32_t x = 0; x < c->out_width; x++)
            for (int32_t o = 0; o < c->out_channels; o++) {
                uint32_t sum = bias_of(c, o);
                for (int32_t ky = 0; ky < c->kernel_height; ky++)
                    for (int32_t kx = 0; kx < c->kernel_width; kx++) {
                        int32_t iy = y * c->stride_y - c->pad_top + ky * c->dilation_y;
                        int32_t ix = x * c->stride_x - c->pad_left + kx * c->dilation_x;
                        if (iy < 0 || iy >= c->in_height || ix < 0 || ix >= c->in_width) continue;
                        int32_t in = row_at(&c->in, iy)[ix * c->in.step + o / multiplier];
                        int32_t tap = ky * c->kernel_width + kx;
                        sum += (in - c->in_zero_point) * c->weights[tap * c->out_channels + o];
                    }
                row_at(&c->out, y)[x * c->out.step + o] = output_of(c, o, sum);
            }
}
