// The start, the timers and the semihosting of QEMU's mps2-an500.
#include "machine.h"

#include "py/runtime.h"
#include "semihosting.h"

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define SYSTICK ((volatile uint32_t *)0xE000E010)
#define TIMER ((volatile uint32_t *)0x40000000)
enum { SYSTICK_CONTROL, SYSTICK_RELOAD, SYSTICK_VALUE, SYSTICK_RUNNING = 7 };
enum { TIMER_CONTROL, TIMER_VALUE, TIMER_RELOAD };
enum { INSTRUCTIONS_PER_TICK = 40 };  // with `-icount shift=0` an instruction takes a nanosecond

int host_call(int operation, uintptr_t *arguments) {
    register int r0 __asm__("r0") = operation;
    register uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

uint64_t instructions(void) {
    if (!TIMER[TIMER_CONTROL]) {
        TIMER[TIMER_RELOAD] = TIMER[TIMER_VALUE] = UINT32_MAX;
        TIMER[TIMER_CONTROL] = 1;
    }
    return INSTRUCTIONS_PER_TICK * (uint64_t)~TIMER[TIMER_VALUE];
}

void start_alarm(uint32_t after_instructions) {
    SYSTICK[SYSTICK_RELOAD] = 1 + after_instructions / INSTRUCTIONS_PER_TICK;
    SYSTICK[SYSTICK_VALUE] = 0;
    SYSTICK[SYSTICK_CONTROL] = SYSTICK_RUNNING;
}

static void on_systick(void) {
    SYSTICK[SYSTICK_CONTROL] = 0;
    on_alarm();
}

void reset(void) {
    CPACR |= 0xF << 20;  // the FPU
    boot();
}

__attribute__((section(".vectors"), used)) static const void *const vectors[] = {
    stack_top, reset, fault, fault, fault, fault, fault, [15] = on_systick,
};
