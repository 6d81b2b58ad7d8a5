// A block hook for unicorn that counts instructions. on_unicorn.py has it in Python, far slower.
#include <stdint.h>

typedef struct {
    const uint8_t *lengths;  // per halfword of the code: of an instruction that began there
    const uint16_t *label;   // where the guest says what it is working on
    uint64_t *by_label;
    uint64_t *by_halfword;
} Counter;

void start(void *engine, uint64_t address, uint32_t bytes, const Counter *counter) {
    (void)engine;
    uint64_t count = 0;
    for (uint64_t at = address; at < address + bytes; at += counter->lengths[at / 2]) count++;
    counter->by_label[*counter->label] += count;
    counter->by_halfword[address / 2] += count;
}
