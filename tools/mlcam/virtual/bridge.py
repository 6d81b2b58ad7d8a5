"""Joins a pseudo-terminal to the interpreter, and does what a board's serial driver does.

The Unix port exits where a board resets, has no Ctrl-C without a terminal, and ends lines with a
bare newline. The bridge starts it again, interrupts it, and adds the carriage returns.
"""

import os
import re
import select
import tty
from collections.abc import Callable
from contextlib import suppress

from mlcam.errors import CommandError
from mlcam.virtual.firmware import signals
from mlcam.virtual.interpreter import PIPE_BYTES, Interpreter

_CTRL_A, _CTRL_C, _CTRL_D = b"\x01", b"\x03", b"\x04"
_RAW_GREETING = b"raw REPL; CTRL-B to exit\r\n"
_FRIENDLY_GREETING = b'Type "help()" for more information.\r\n'
_MARKS = (signals.MOUNTED, signals.BOOTED, signals.RESET, signals.BINARY, signals.TEXT)
_EVENT = re.compile(
    b"(%s)" % b"|".join(map(re.escape, (*_MARKS, _RAW_GREETING, _FRIENDLY_GREETING)))
)
# Raw paste waits for a go-ahead after every 128 bytes. A pipe cannot overflow, so the client is
# offered a wider window, and gets one go-ahead for every so many.
_PASTE_REQUEST, _PASTE_ACCEPTED, _PASTE_WINDOW = b"\x05A\x01", b"R\x01", b"\x80\x00"
_WIDENING = 128
_BACKLOG = 64 * 1024


class Bridge:
    """`start(raw)` gives a new interpreter, which runs main.py unless the REPL is to be raw."""

    def __init__(self, start: Callable[[bool], Interpreter]) -> None:
        # The terminal's own end stays open, so that clients can come and go.
        self._host, self._terminal = os.openpty()
        tty.setraw(self._terminal)
        os.set_blocking(self._host, False)
        self.port = os.ttyname(self._terminal)
        self._start = start
        self._to_host = bytearray()
        self._to_board = bytearray()
        self._raw = False
        self._boot()

    def run(self) -> None:
        """Serve until an exception, such as KeyboardInterrupt, ends it."""
        try:
            while True:
                self._step()
        finally:
            self._board.stop()

    def _boot(self) -> None:
        self._board = self._start(self._raw)
        self._mounted = self._binary = self._muted = False
        self._startup = b""
        self._paste_asked = False
        self._go_aheads: int | None = None  # counted during a paste
        # A board comes back in the raw REPL by itself. This one must be sent Ctrl-A first.
        self._resuming = self._raw

    def _step(self) -> None:
        board = self._board
        readers = [self._host] if self._mounted and len(self._to_board) < _BACKLOG else []
        readers += [] if self._to_host else [board.output]
        writers = [self._host] if self._to_host else []
        writers += [board.input] if self._to_board and not self._resuming else []
        readable, writable, _ = select.select(readers, writers, [])
        for descriptor in writable:
            queue = self._to_host if descriptor == self._host else self._to_board
            with suppress(BlockingIOError):
                del queue[: os.write(descriptor, queue[:PIPE_BYTES])]
        if board.output in readable:
            if output := os.read(board.output, _BACKLOG):
                self._from_board(output)
            else:
                self._reset()
        elif self._host in readable:
            self._from_host(os.read(self._host, _BACKLOG))

    def _from_host(self, data: bytes) -> None:
        if _CTRL_C in data and not self._binary and self._board.interrupt():
            self._to_board.clear()
            data = data.rpartition(_CTRL_C)[2]
        self._paste_asked = not self._binary and data.endswith(_PASTE_REQUEST)
        self._to_board += data

    def _from_board(self, output: bytes) -> None:
        for piece in _EVENT.split(self._widen_paste(output)):
            if piece == signals.BOOTED and self._resuming:
                self._to_board[:0] = _CTRL_A
                self._resuming, self._muted = False, True
            elif piece == signals.MOUNTED:
                self._mounted = True
            elif piece == signals.RESET:
                self._raw = False
            elif piece in _MARKS:
                self._binary = piece == signals.BINARY
            else:
                self._relay(piece)

    def _widen_paste(self, output: bytes) -> bytes:
        offer = b""
        accepted, window, rest = output.partition(_PASTE_WINDOW)
        if self._paste_asked and window and accepted in (_PASTE_ACCEPTED, b""):
            offer, output = accepted + (128 * _WIDENING).to_bytes(2, "little"), rest
            self._paste_asked, self._go_aheads = False, 0
        if self._go_aheads is None:
            return output
        during, end, after = output.partition(_CTRL_D)
        due, self._go_aheads = divmod(self._go_aheads + len(during), _WIDENING)
        if end:
            self._go_aheads = None
        return offer + _CTRL_A * due + end + after

    def _relay(self, text: bytes) -> None:
        if not self._mounted:
            self._startup += text
            if _FRIENDLY_GREETING in text:  # at a prompt with the PC's files, not a board's
                self._reset()
            return
        if text == _RAW_GREETING:
            self._raw, self._muted = True, False
        elif text == _FRIENDLY_GREETING and not self._muted:
            self._raw = False
        if not (self._raw or self._binary):
            text = re.sub(rb"(?<!\r)\n", b"\r\n", text)
        if not self._muted:
            self._to_host += text

    def _reset(self) -> None:
        self._board.stop()
        if not self._mounted:
            words = " ".join(self._startup.decode(errors="replace").split()[-20:])
            raise CommandError(f"MicroPython did not start ({words}); try another --board")
        self._to_host += b"MPY: soft reboot\r\n"
        self._boot()
