# The ESP32's instructions that the ESP8266's assembler lacks, as bytes. It reads this file first.

        # .Ra7 is 7, so that a macro can turn the name of a register into its number.
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        .set .Ra\n, \n
        .endr
        .set .Rsp, 1

        # Most instructions have three fields of four bits, named r, s and t.
        .macro encode bits, r=0, s=0, t=0
        .byte (\bits) & 255 | (\t) << 4, (\bits) >> 8 & 255 | (\r) << 4 | (\s), (\bits) >> 16
        .endm

        .macro three_registers name, bits
        .macro \name r, s, t
        encode \bits, .R\r, .R\s, .R\t
        .endm
        .endm

        three_registers min, 0x430000
        three_registers max, 0x530000
        three_registers quou, 0xC20000
        three_registers quos, 0xD20000
        three_registers remu, 0xE20000
        three_registers rems, 0xF20000

        .macro sext r, s, sign_bit
        encode 0x230000, .R\r, .R\s, (\sign_bit-7)
        .endm

# Windowed calls.

        .macro entry s, bytes
        encode (0x36|\bytes/8<<12), 0, .R\s
        .endm

        .macro retw
        encode 0x90
        .endm

        .macro retw.n
        .byte 0x1D, 0xF0
        .endm

        .macro callx8 s
        encode 0xE0, 0, .R\s
        .endm

        # Only the linker knows the distance, and it knows only call0. The build patches that.
        .macro call8 function
        .begin no-transform
patch.call.\@:
        call0 \function
        .end no-transform
        .endm

        # Only a call tells where the code is, in a0, which waits in the register meanwhile.
        # The last nine bytes are a note, which the build turns into additions.
        .macro address_of register, symbol
        .begin no-transform
        or \register, a0, a0
        call0 .Lswap\@
.Lhere\@:
        .balign 4, 0
.Lswap\@:
        xor \register, \register, a0
        xor a0, a0, \register
        xor \register, \register, a0
patch.distance.\@:
        .4byte \symbol, .Lhere\@
        .byte .R\register
        .end no-transform
        .endm
