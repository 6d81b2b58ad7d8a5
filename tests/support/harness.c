// An entry that calls one of the hot kernels, with arguments that test_layers.py lays out.
#include "layers.h"

typedef struct {
    int32_t label, kernel, first, end;
    Conv conv;
    Add add;
    Rows b;
    int32_t b_channels;
} Trial;

int32_t harness_entry(Trial *block) {
    const Conv *conv = &block->conv;
    if (block->kernel == 0) conv_rows(conv, block->first, block->end);
    if (block->kernel == 1) depthwise_rows(conv, block->first, block->end);
    if (block->kernel == 2)
        add_rows(&block->add, &conv->in, &block->b, &conv->out, conv->out_width,
                 conv->out_channels, block->b_channels, block->first, block->end);
    if (block->kernel == 3)
        prepare_multipliers((int32_t *)conv->multipliers, (int8_t *)conv->shifts,
                            conv->out_channels, block->first, conv->weights, block->end);
    return -block->kernel;
}
