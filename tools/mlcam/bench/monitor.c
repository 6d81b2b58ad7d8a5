// All the firmware of a QEMU machine for on_qemu.py. It calls one blob as MicroPython would, and
// goes back to its own first byte, where the plugin holds it until the next call. So does a fault.
//
// The call lies at 0x60010000: the blob, its argument, its result, and a flag that it returned.
// The stack ends just below.

#ifdef __XTENSA__

__asm__(".section .text.start, \"ax\"\n"
        ".include \"vectors.inc\"\n"
        "vectors .Lrest\n"
        ".literal_position\n"
        ".global start\n"
        "start:\n"
        "    movi a2, 0x60000400\n"  // the vectors, as aligned after the blob's first jump
        "    enable_windows a2\n"
        "    movi a2, 0x60010000\n"
        "    addi a1, a2, -64\n"
        "    mark_root_frame a3\n"
        "    l32i a8, a2, 0\n"
        "    movi a11, 1\n"
        "    movi a12, 0\n"
        "    addi a13, a2, 4\n"
        "    callx8 a8\n"
        "    s32i a10, a2, 8\n"
        "    s32i a2, a2, 12\n"
        ".Lrest:\n"
        "    movi a2, 0x60000000\n"
        "    jx a2\n");

#else

__attribute__((naked)) void start(void) {
    __asm__("1:  ldr r0, =0xE000ED88\n"
            "    mov r1, #0xF << 20\n"  // CPACR: the FPU and Helium on
            "    str r1, [r0]\n"
            "    isb\n"
            "    ldr r4, =0x60010000\n"
            "    mov sp, r4\n"
            "    ldr r5, [r4]\n"
            "    orr r5, #1\n"
            "    movs r1, #1\n"
            "    movs r2, #0\n"
            "    adds r3, r4, #4\n"
            "    blx r5\n"
            "    str r0, [r4, #8]\n"
            "    str r4, [r4, #12]\n"
            "    b 1b\n"
            ".ltorg\n");
}

#endif
