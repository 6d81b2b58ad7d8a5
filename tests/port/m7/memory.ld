/* All of this machine's memory is RAM, and QEMU loads and zeroes it. */
MEMORY {
    SRAM : ORIGIN = 0, LENGTH = 4M
    PSRAM : ORIGIN = 0x60000000, LENGTH = 16M
}
ENTRY(reset)
SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > SRAM
    .ARM.exidx : { *(.ARM.exidx*) } > SRAM
    .data : ALIGN(4K) { *(.data*) } > SRAM
    .bss : { *(.bss* COMMON) } > SRAM
}
stack_top = ORIGIN(SRAM) + LENGTH(SRAM);
heap_start = ORIGIN(PSRAM);
rom_start = ORIGIN(PSRAM) + 8M;
rom_end = ORIGIN(PSRAM) + LENGTH(PSRAM);
