"""Serial ports: the UARTs, and the one over USB."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin import stream_bytes
from host_sim.builtin.core.streams import ALL, Stream
from host_sim.emulator.context import running
from host_sim.emulator.peripherals import Name
from host_sim.emulator.timeline import MILLISECOND


class _Port(Stream):
    _kind: str

    def __init__(self, port: Name) -> None:
        super().__init__()
        self._port = port
        self._received = running().registers.setdefault((self._kind, port), self._received)
        self._timeout_ms = 0

    def deinit(self) -> None:
        """Accepted."""

    close = deinit

    def flush(self) -> None:
        """Nothing is held back."""

    def write(self, data: Any) -> int:
        """Send text as UTF-8, or any buffer."""
        sent = stream_bytes(data)
        self._peripherals.record(self._kind, self._port, sent)
        return len(sent)

    def any(self) -> int:
        """How many bytes wait to be read."""
        self._timeline.wait(self.is_readable, 0)
        return len(self._received)

    def _fetch(self) -> None:
        while event := self._peripherals.take(self._kind, self._port):
            self._received += event.value

    def _wait_until(self, enough: Callable[[], bool]) -> None:
        self._timeline.wait(self.is_readable, self._timeout_ms * MILLISECOND)


class UART(_Port):
    """A serial port. It reads what a test has sent to it."""

    _kind = "uart"
    IRQ_RX, IRQ_RXIDLE = 1, 2
    RTS, CTS = 1, 2

    def __init__(self, id: Name, *format: Any, **options: Any) -> None:
        super().__init__(id)
        self.init(*format, **options)

    def init(self, *format: Any, timeout: int = 0, **options: Any) -> None:
        """A read waits `timeout` ms for its first byte. The other settings are accepted."""
        self._timeout_ms = timeout

    def txdone(self) -> bool:
        """Nothing is held back."""
        return True

    def writechar(self, byte: int) -> None:
        """Send one byte."""
        self.write(bytes([byte & 0xFF]))

    def readchar(self) -> int:
        """The next byte, or -1."""
        return (self.read(1) or [-1])[0]

    def irq(
        self,
        handler: Callable[["UART"], object] | None = None,
        trigger: int = IRQ_RXIDLE,
        hard: bool = False,
    ) -> None:
        """Call back for each piece that arrives, or with IRQ_RX for each byte."""

        def notice(data: bytes | bytearray) -> None:
            if handler and data:
                for _ in range(len(data) if trigger & self.IRQ_RX else 1):
                    self._timeline.call_after(0, lambda: handler(self))

        self._peripherals.on_input["uart", self._port] = notice
        self._fetch()
        notice(self._received)


class USB_VCP(_Port):
    """The serial port over USB. What the script prints is kept apart from it."""

    _kind = "usb"

    def __init__(self, id: int = 0) -> None:
        super().__init__(id)

    def init(self, **options: object) -> None:
        """Accepted."""

    def setinterrupt(self, character: int) -> None:
        """Accepted."""

    def isconnected(self) -> bool:
        """A PC is always there."""
        return True

    def debug_mode_enabled(self) -> bool:
        """Whether the IDE has the port."""
        return False

    def any(self) -> bool:
        """Whether bytes wait to be read."""
        return super().any() > 0

    def send(self, data: Any, *, timeout: int = 5000) -> int:
        """As `write`, which also takes one byte as a number."""
        return self.write(bytes([data]) if isinstance(data, int) else data)

    def recv(self, data: Any, *, timeout: int = 5000) -> bytes | int:
        """Wait for a number of bytes, or for enough to fill a buffer."""
        self._timeline.wait(self.is_readable, timeout * MILLISECOND)
        if isinstance(data, int):
            return self.read(data) or b""
        return self.readinto(data) or 0

    def readlines(self) -> list[bytes]:
        """All that has arrived, line by line."""
        return (self.read(ALL) or b"").splitlines(keepends=True)
