"""Calls functions on a board, through mpremote's transport."""

import ast
import base64
import io
import json
import math
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from importlib import resources
from typing import Any

from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from mlcam.device import ports
from mlcam.errors import CommandError
from mlcam.terminal import warn

SILENCE_SECONDS = 6  # a board at work on something long prints blank lines meanwhile
_BOOT_SECONDS = 10
_INTERRUPT_TRIES = 4
_RAW_GREETING = b"raw REPL; CTRL-B to exit\r\n"
_SLOWEST_BYTES_PER_SECOND = 2000
_WORTH_PACKING = 0.9  # of the data's size
_WINDOW_BITS = 10  # of deflate, as the board unpacks it


class BoardError(CommandError):
    """An exception on the board. `reason` is the last line of its traceback."""

    def __init__(self, traceback: str) -> None:
        self.reason = traceback.strip().splitlines()[-1]
        super().__init__(f"the board reported {self.reason}")


class LinkLost(CommandError):
    """The board went away, fell silent, or cannot be understood."""


class _BufferedPort:
    """mpremote reads a byte at a time. This asks the system for all that has arrived instead."""

    def __init__(self, port: Any) -> None:
        self._port = port
        self._buffer = bytearray()
        self.write = port.write
        self._silence = self._deadline = math.inf

    def allow(self, silence: float = math.inf, in_all: float = math.inf) -> None:
        """Limit the reads from now on. mpremote's own limits never end a board that chatters."""
        self._silence, self._deadline = silence, time.monotonic() + in_all

    def inWaiting(self) -> int:
        return len(self._buffer) or self._port.in_waiting

    def read(self, size: int) -> bytes:
        began = time.monotonic()
        while len(self._buffer) < size:
            if time.monotonic() > self._deadline:
                raise TransportError("the board took too long")
            self._buffer += self._port.read(max(size - len(self._buffer), self._port.in_waiting))
            if len(self._buffer) < size and time.monotonic() - began > self._silence:
                raise TimeoutError
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data


class Link:
    """A board in its raw REPL, freshly reset. Use it in a `with` statement."""

    def __init__(self, port: str) -> None:
        self.port = port
        self._loaded: set[str] = set()
        self._serial = ports.open_port(port)
        # mpremote would open the port with RTS high, which holds some boards in reset. So it
        # opens pyserial's loopback, and then gets our port in its place.
        self._transport = SerialTransport("loop://")
        self._serial.write_timeout = SILENCE_SECONDS
        self._transport.serial = self._reader = _BufferedPort(self._serial)
        # So that it waits in read(), and does not sleep 10 ms whenever no byte is ready.
        self._transport.is_pty = True

    def __enter__(self) -> "Link":
        try:
            self._interrupt()
            self.reset()
        except BaseException:
            ports.close_port(self._serial)
            raise
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if not isinstance(error, LinkLost):
            with suppress(OSError):
                self._serial.write(b"\x03")  # end a call that is half sent
                self._transport.exit_raw_repl()
        ports.close_port(self._serial)

    def reset(self) -> None:
        """A soft reset, after which the board is as a script finds it."""
        self._loaded.clear()
        if self._succeeds(self._transport.enter_raw_repl, _BOOT_SECONDS):
            return
        if not self._succeeds(self._end_boot_script, 2):
            raise LinkLost(
                f"the board on {self.port} did not come back from a soft reset;"
                " check its cable, and that its boot.py comes to an end"
            )
        warn(f"boot.py was interrupted after {_BOOT_SECONDS} s; move its long work to main.py")

    def call(self, function: str, *args: object, seconds: float = 0) -> Any:
        """Call "module.function" of `onboard`, allowing it `seconds` more of silence."""
        seconds += SILENCE_SECONDS
        output = self._execute(f"print();print(json.dumps({self._code(function, args)}))", seconds)
        try:
            return json.loads(output.rstrip().rpartition(b"\n")[2].decode(errors="replace"))
        except ValueError:
            raise self._noise() from None

    def start(self, function: str) -> None:
        """Call a function that never returns, such as one that enters the bootloader."""
        code = self._code(function, ())
        with suppress(LinkLost):
            self._execute(code, 1)

    def load(self, module: str) -> None:
        """Define the functions of a module of mlcam.device.onboard on the board."""
        if module not in self._loaded:
            source = (
                resources.files("mlcam.device.onboard").joinpath(f"{module}.py").read_text("utf-8")
            )
            self._execute("import json\n" + _compact(source), SILENCE_SECONDS)
            self._loaded.add(module)

    def _code(self, function: str, args: tuple[object, ...]) -> str:
        module, name = function.split(".")
        self.load(module)
        return f"{name}({','.join(map(ascii, args))})"  # as literals, so a name is never code

    def _execute(self, code: str, seconds: float) -> bytes:
        with self._watching():
            sending = 2 + len(code) / _SLOWEST_BYTES_PER_SECOND
            self._reader.allow(silence=SILENCE_SECONDS, in_all=SILENCE_SECONDS + sending)
            self._transport.exec_raw_no_follow(code)
            self._reader.allow(silence=seconds)
            output, traceback = self._transport.follow(timeout=None)
        if traceback:
            raise BoardError(traceback.decode(errors="replace"))
        return output

    def _interrupt(self) -> None:
        enter = partial(self._transport.enter_raw_repl, soft_reset=False)
        if not any(self._succeeds(enter, 1) for _ in range(_INTERRUPT_TRIES)):
            raise CommandError(
                f"the board on {self.port} is busy, and does not answer Ctrl-C; a script may be"
                " catching KeyboardInterrupt, so reset the board, or remove its main.py"
            )

    def _end_boot_script(self) -> None:
        self._serial.write(b"\x03")
        self._transport.read_until(1, _RAW_GREETING)

    def _succeeds(self, exchange: Callable[[], object], seconds: float) -> bool:
        with self._watching():
            self._reader.allow(in_all=seconds)
            try:
                exchange()
            except TransportError:
                return False
        return True

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            with redirect_stdout(io.StringIO()):  # mpremote prints what it did not expect
                yield
        except TransportError:
            raise self._noise() from None
        except OSError:
            raise LinkLost(
                f"the link to {self.port} was lost; check the cable, then run the command again"
            ) from None

    def _noise(self) -> LinkLost:
        return LinkLost(
            f"the board on {self.port} printed something else while it answered;"
            " stop any timer or thread that its boot.py starts"
        )


def encode(data: bytes, deflate: bool) -> tuple[bytes, int]:
    """The last two arguments of a function that takes data on the board."""
    packed = zlib.compress(data, wbits=-_WINDOW_BITS) if deflate else data
    is_worth_it = len(packed) < _WORTH_PACKING * len(data)
    return base64.b64encode(packed if is_worth_it else data), len(data)


def _compact(source: str) -> str:
    """Without comments and docstrings, which would cost the board time and memory."""
    tree = ast.parse(source)
    documented = (ast.Module, ast.ClassDef, ast.FunctionDef)
    for node in ast.walk(tree):
        if isinstance(node, documented) and ast.get_docstring(node):
            del node.body[0]
    return ast.unparse(tree).replace("    ", "\t")
