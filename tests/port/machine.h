// What the port needs of each machine, besides `host_call`, and what it offers in return.
#pragma once

#include "py/mpconfig.h"

uint64_t instructions(void);  // since some time before the first call
void start_alarm(uint32_t after_instructions);

void on_alarm(void);
NORETURN void boot(void);
NORETURN void fault(void);

extern uint8_t stack_top[], heap_start[], rom_start[], rom_end[];
