"""Marks in the board's output. The bridge acts on them and passes none of them on."""

PREFIX = b"\x1b_mlcam:"
MOUNTED = PREFIX + b"M"  # from here on, Ctrl-C interrupts only the user's code
BOOTED = PREFIX + b"B"  # the REPL's greeting follows
RESET = PREFIX + b"R"  # the exit that follows is a hard reset
BINARY = PREFIX + b"1"  # what follows is not text, and 0x03 in the input is not Ctrl-C
TEXT = PREFIX + b"0"
