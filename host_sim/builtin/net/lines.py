"""What lies under a script's socket. Only `PcLine` touches the PC's network."""

import errno
import select
import socket
import ssl
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from host_sim.builtin.net import failure
from host_sim.builtin.net.peers import Peer
from host_sim.emulator.context import running

Address = tuple[str, int]

CLIENT = ("192.168.1.2", 50000)  # where a test's clients seem to come from
_MOST_AT_ONCE = 1 << 16  # bytes; the largest datagram
_LONGEST_WAIT = 60.0  # seconds that the PC may take to connect or to send


class Line:
    """A line that stays in the process, and whose far end is a `Peer`."""

    def __init__(self, greeting: bytes | None = None) -> None:
        self._greeting = greeting  # what a test's client says as it connects
        self._port = 0

    def connect(self, address: Address, timeout: float | None) -> None:
        """Reach a server. Here each answers, unless a test has supplied an error."""
        running().peripherals.latest("connect", f"{address[0]}:{address[1]}")

    def bind(self, address: Address) -> None:
        """Take an address."""
        self._port = address[1]

    def listen(self, backlog: int) -> None:
        """Let clients come."""

    def has_client(self) -> bool:
        """Whether `accept` has one to give."""
        return running().peripherals.peek("accept", self._port) is not None

    def accept(self) -> tuple["Line", Address]:
        """The line to the client that has waited longest."""
        arrival = running().peripherals.take("accept", self._port)
        return Line(arrival.value if arrival else None), CLIENT

    def secure(
        self, context: Callable[[], ssl.SSLContext], hostname: str | None, *, server_side: bool
    ) -> None:
        """Go on under TLS. In the process there is nobody to hide from."""

    def set_option(self, level: int, option: int, value: int | bytes) -> None:
        """Accepted."""

    def send(self, data: bytes, to: Address | None, timeout: float | None) -> None:
        """The socket tells the peer, so nothing is left to do."""

    def receive(self, peer: Peer) -> tuple[bytes | None, Address | None]:
        """What has come, as `Peer.say` gives it, and from where, if the line knows."""
        greeting, self._greeting = self._greeting, None
        return greeting or peer.say(), None

    def close(self) -> None:
        """Hang up."""


class PcLine(Line):
    """One of the PC's own sockets. Reads never block it, so that timers and tasks go on."""

    def __init__(self, own: socket.socket) -> None:
        self._socket = own
        running().ending.callback(_close_if_alive, weakref.ref(self))

    @classmethod
    def open(cls, *, datagrams: bool) -> "PcLine":
        """A new socket, for UDP or for TCP."""
        return cls(socket.socket(type=socket.SOCK_DGRAM if datagrams else socket.SOCK_STREAM))

    def connect(self, address: Address, timeout: float | None) -> None:
        """Reach a server."""
        with self._waiting(timeout):
            self._socket.connect(address)

    def bind(self, address: Address) -> None:
        """Take an address, even one that the last run has only just left."""
        if hasattr(socket, "SO_REUSEPORT"):  # Windows needs no option, and would share the port
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(address)

    def listen(self, backlog: int) -> None:
        """Let clients come."""
        self._socket.listen(backlog)

    def has_client(self) -> bool:
        """Whether `accept` has one to give."""
        return bool(select.select([self._socket], [], [], 0)[0])

    def accept(self) -> tuple[Line, Address]:
        """The line to the client that has waited longest."""
        with self._waiting(None):
            client, address = self._socket.accept()
        running().timeline.note_input()
        return PcLine(client), address

    def secure(
        self, context: Callable[[], ssl.SSLContext], hostname: str | None, *, server_side: bool
    ) -> None:
        """Go on under TLS."""
        self._socket.settimeout(_LONGEST_WAIT)
        self._socket = context().wrap_socket(self._socket, server_side, server_hostname=hostname)

    def set_option(self, level: int, option: int, value: int | bytes) -> None:
        """Pass an option on. The script's numbers are the PC's, but for those it wrote itself."""
        with suppress(OSError):
            self._socket.setsockopt(level, option, value)

    def send(self, data: bytes, to: Address | None, timeout: float | None) -> None:
        """Send all of it."""
        with self._waiting(timeout):
            if to:
                self._socket.sendto(data, to)
            else:
                self._socket.sendall(data)

    def receive(self, peer: Peer) -> tuple[bytes | None, Address | None]:
        """What has come, and from where if it is a datagram. The peer's replies are dropped."""
        peer.replies.clear()
        self._socket.setblocking(False)
        try:
            if self._socket.type == socket.SOCK_DGRAM:
                data, sender = self._socket.recvfrom(_MOST_AT_ONCE)
            else:
                data, sender = self._socket.recv(_MOST_AT_ONCE), None
        except (BlockingIOError, ssl.SSLWantReadError):
            return None, None
        running().timeline.note_input()
        return data, sender

    def close(self) -> None:
        """Hang up."""
        self._socket.close()

    __del__ = close  # as the board's collector does

    @contextmanager
    def _waiting(self, timeout: float | None) -> Iterator[None]:
        self._socket.settimeout(timeout or _LONGEST_WAIT)
        try:
            yield
        except TimeoutError:
            raise failure(errno.ETIMEDOUT) from None
        except BrokenPipeError:  # which `mlcam run` would take for the end of its own output
            raise failure(errno.ECONNRESET) from None


def _close_if_alive(line: "weakref.ref[PcLine]") -> None:
    if alive := line():
        alive.close()


def new_line(*, datagrams: bool) -> Line:
    """The PC's own, if and only if the run was given the network."""
    return PcLine.open(datagrams=datagrams) if running().network else Line()
