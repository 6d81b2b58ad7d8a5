/* All of this machine's memory is RAM, and QEMU loads and zeroes it. */
ENTRY(reset)
SECTIONS {
    . = 0x60000000;
    .text : { KEEP(*(.vectors)) *(.literal .literal.* .text .text.* .irom0.literal .irom0.text) }
    .rodata : { *(.rodata* .iram*) }
    .data : ALIGN(4K) { *(.data*) }
    .bss : { *(.bss* COMMON) }
}
executable_ram = 0x60300004; /* as on an ESP32, no more than word-aligned */
stack_top = 0x60400000;
heap_start = 0x61000000;
rom_start = heap_start + 8M;
rom_end = rom_start + 8M;
