# What ESP-IDF does for windowed code, for bench and the tests, which run it on a bare QEMU machine.

        # The exception vectors. Those for call8 move a frame's registers to the stack and back.
        # The FPU is switched on at its first use. Any other exception jumps to `fault`.
        .macro vectors fault
        .begin no-transform
        .balign 1024
.Lvectors:
        .org .Lvectors + 0x80
        spill a0, a9, -16
        reload a0, a1, -12
        spill a1, a9, -12
        spill a2, a9, -8
        spill a3, a9, -4
        spill a4, a0, -32
        spill a5, a0, -28
        spill a6, a0, -24
        spill a7, a0, -20
        encode 0x3400  # rfwo

        .org .Lvectors + 0xC0
        reload a0, a9, -16
        reload a1, a9, -12
        reload a2, a9, -8
        reload a7, a1, -12
        reload a3, a9, -4
        reload a4, a7, -32
        reload a5, a7, -28
        reload a6, a7, -24
        reload a7, a7, -20
        encode 0x3500  # rfwu

        .org .Lvectors + 0x300
        wsr a0, excsave1
        rsr a0, exccause
        beqi a0, 32, .Lfpu_is_off
        j \fault
.Lfpu_is_off:
        movi a0, 1
        encode 0x13E000  # wsr a0, cpenable
        rsr a0, excsave1
        rfe

        .irp offset, 0x340, 0x3C0
        .org .Lvectors + \offset
        j \fault
        .endr
        .balign 4, 0
        .end no-transform
        .endm

        .macro spill t, s, offset  # s32e
        encode 0x490000, (\offset/4+16), .R\s, .R\t
        .endm

        .macro reload t, s, offset  # l32e
        encode 0x090000, (\offset/4+16), .R\s, .R\t
        .endm

        # Starts with one frame, and with the vectors whose address is in the register.
        .macro enable_windows register
        wsr \register, vecbase
        movi \register, 0
        encode 0x134800, 0, 0, .R\register  # wsr windowbase
        rsync
        movi \register, 1
        encode 0x134900, 0, 0, .R\register  # wsr windowstart
        movi \register, 0x40000  # exceptions for windows on
        wsr \register, ps
        rsync
        .endm

        # Lets the oldest frame use call8. Its a4 to a7 may be spilled 16 to 32 bytes above sp.
        .macro mark_root_frame scratch
        addi a1, a1, -16
        addi \scratch, a1, 64
        s32i \scratch, a1, 4
        addi a1, a1, 16
        .endm
