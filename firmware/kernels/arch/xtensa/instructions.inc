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

        # Begins a function in a section of its own, which the linker drops if nothing calls it.
        .macro function name
        .section .text.\name, "ax"
        .balign 4
\name:
        .endm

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

# The FPU, which the ESP32 and the S3 have and the S2 has not.

        # In place of a call8 to the library: a10 becomes a10 plus, less or times a11.
        .macro float_operation name, bits
        .macro \name
        encode 0xFA0050, 0, 10  # wfr f0, a10
        encode 0xFA0050, 1, 11  # wfr f1, a11
        encode \bits, 0, 0, 1
        encode 0xFA0040, 10, 0  # rfr a10, f0
        .endm
        .endm

        float_operation float_add, 0x0A0000
        float_operation float_sub, 0x1A0000
        float_operation float_mul, 0x2A0000

# MAC16 and loops, which the same chips have. The accumulator is `acclo`.
# The multiplier's own registers, m0 to m3, are given by their numbers.

        .macro set_sum t
        encode 0x131000, 0, 0, .R\t
        .endm

        .macro get_sum t
        encode 0x031000, 0, 0, .R\t
        .endm

        # ldinc: adds 4 to s, and loads m from there.
        .macro load_pair m, s
        encode 0x800004, \m, .R\s
        .endm

        # mula.da.ll.ldinc: adds the low half of m times t, and loads the other m as above.
        .macro add_low_and_load m, t, s
        encode 0x480004, (\m<<2|(1-\m)), .R\s, .R\t
        .endm

        # mula.da or mula.ad, as m is 0 and 1 or 2 and 3: adds a half of m times t's low half.
        .macro add_half high, m, t
        .if \m < 2
        encode (0x680004|\high<<16), (\m<<2), 0, .R\t
        .else
        encode (0x380004|\high<<17), 0, .R\t, ((\m-2)<<2)
        .endif
        .endm

        .macro add_low m, t
        add_half 0, \m, \t
        .endm

        .macro add_high m, t
        add_half 1, \m, \t
        .endm

        # mula.aa.ll: adds the product of the low halves.
        .macro add_product s, t
        encode 0x780004, 0, .R\s, .R\t
        .endm

        # Runs what follows, up to the label and at most 256 bytes, s times; s is not 0. The first
        # instruction must not cross a word boundary, and the assembler must not move any.
        .macro loop s, end
        .begin no-transform
        j .Lloop\@
        .balign 4, 0
        .byte 0
.Lloop\@:
        .byte 0x76, 0x80 | .R\s, \end - .Lloop\@ - 4
        .endm

        .macro end_loop
        .end no-transform
        .endm
