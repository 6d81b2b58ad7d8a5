#include "channel.h"

int8_t output_of(const Conv *c, int32_t channel, int32_t sum) {
    int32_t at = table_index(c, channel);
    int32_t scaled = rescale(sum, c->multipliers[at], c->shifts[at]);
    return (int8_t)clamp(wrapping_add(scaled, c->out_zero_point), c->low, c->high);
}

#ifdef NARROWS_AFTERWARDS
void narrow_rows(const Rows *rows, int32_t width, int32_t channels, int32_t first, int32_t end,
                 int32_t low, int32_t high) {
    if (high - low == 255) return;
    if (rows->step == channels) channels *= width, width = 1;
    uint32_t lows = (uint8_t)low * 0x01010101u, highs = (uint8_t)high * 0x01010101u;
    for (int32_t y = first; y < end; y++)
        for (int32_t x = 0; x < width; x++) {
            int8_t *at = row_at(rows, y) + x * rows->step;
            for (int32_t words = channels >> 2; words; words--, at += 4) {
                uint32_t word = load32(at), unused;
                __asm__("ssub8 %1, %0, %2; sel %0, %0, %2; ssub8 %1, %0, %3; sel %0, %3, %0"
                        : "+&r"(word), "=&r"(unused)
                        : "r"(lows), "r"(highs));
                __builtin_memcpy(at, &word, 4);
            }
            for (int32_t rest = channels & 3; rest; rest--, at++) *at = clamp(*at, low, high);
        }
}
#endif
