"""MicroPython's `socket`. Its waits are in virtual time, and a dropped link breaks it."""

import errno
import itertools
import socket as pc
import ssl
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from host_sim.builtin import stream_bytes
from host_sim.builtin.core.streams import Stream
from host_sim.builtin.net import failure, link_is_up, need_link
from host_sim.builtin.net.lines import CLIENT, Address, Line, new_line
from host_sim.builtin.net.peers import Peer, peer_for
from host_sim.emulator.context import running
from host_sim.emulator.timeline import SECOND

_CONSTANTS = """
    AF_INET AF_INET6 SOCK_STREAM SOCK_DGRAM SOL_SOCKET SO_REUSEADDR SO_BROADCAST SO_KEEPALIVE
    IPPROTO_IP IPPROTO_TCP IPPROTO_UDP IP_ADD_MEMBERSHIP TCP_NODELAY
""".split()
globals().update({name: int(getattr(pc, name)) for name in _CONSTANTS})
__all__ = ["getaddrinfo", "socket"]
__all__ += _CONSTANTS

_MOST_BUFFERED = 1 << 20  # bytes that are fetched ahead of the script's reads


def getaddrinfo(
    host: str, port: int, af: int = 0, type: int = 0, proto: int = 0, flags: int = 0
) -> list[tuple[int, int, int, str, Address]]:
    """The address of a host. A name stays a name, so that the record can be read."""
    return [(int(pc.AF_INET), type or int(pc.SOCK_STREAM), proto, "", _address((host, port)))]


class socket(Stream):
    """A TCP or UDP socket."""

    def __init__(
        self,
        af: int = pc.AF_INET,
        type: int = pc.SOCK_STREAM,
        proto: int = 0,
        *,
        _line: Line | None = None,
    ) -> None:
        super().__init__()
        self._is_udp = type == pc.SOCK_DGRAM
        self._line = _line or new_line(datagrams=self._is_udp)
        self._timeout: float | None = None
        self._remote: Address | None = None
        self._port = 0
        self._peer: Peer | None = None
        self._datagrams: deque[tuple[bytes, Address | None]] = deque()
        self._error: OSError | None = None  # what has ended it, if not the peer's hanging up
        self._listening = self._secure = self._has_sent = False

    def settimeout(self, seconds: float | None) -> None:
        """Limit each wait. With 0 nothing waits, and with None there is no limit."""
        self._timeout = seconds

    def setblocking(self, flag: bool) -> None:
        """No limit, or no waiting."""
        self.settimeout(None if flag else 0)

    def setsockopt(self, level: int, option: int, value: int | bytes) -> None:
        """Set an option."""
        self._line.set_option(level, option, value)

    def bind(self, address: Sequence[Any]) -> None:
        """Take an address."""
        self._port = _address(address)[1]
        self._line.bind(_address(address))
        if self._is_udp:
            self._peer = Peer("socket", self._port)

    def listen(self, backlog: int = 2) -> None:
        """Let clients come."""
        self._line.listen(backlog)
        self._listening = True
        self._peripherals.record("listen", self._port, None)

    def accept(self) -> tuple["socket", Address]:
        """Wait for a client. What it is sent is recorded under its number, from 0."""
        if not self._listening:
            raise failure(errno.EINVAL)
        self._wait_for(self.is_readable)
        line, address = self._line.accept()
        client = socket(_line=line)
        number = next(running().registers.setdefault("socket.clients", itertools.count()))
        client._begin(address, Peer("client", number))
        client._has_sent = True  # its peer is settled
        return client, address

    def connect(self, address: Sequence[Any]) -> None:
        """Reach a server."""
        host, port = _address(address)
        need_link()
        self._peripherals.record("connect", f"{host}:{port}", None)
        self._timeline.poll()
        self._line.connect((host, port), self._timeout)
        self._begin((host, port), Peer("socket", f"{host}:{port}"))

    def secure(
        self, context: Callable[[], ssl.SSLContext], hostname: str | None, *, server_side: bool
    ) -> None:
        """Go on under TLS, for `ssl`."""
        self._line.secure(context, hostname, server_side=server_side)
        self._secure = True

    def write(self, data: Any, length: int | None = None) -> int:
        """Send text as UTF-8, or any buffer, or only its first `length` bytes."""
        sent = stream_bytes(data)[:length]
        if self._error:
            self._timeline.poll()
            raise self._error.with_traceback(None)
        if not (self._remote and self._peer):
            raise failure(errno.ENOTCONN)
        if self._is_udp:
            need_link()
        elif sent and not self._has_sent:
            self._peer, self._has_sent = peer_for(sent, *self._remote, secure=self._secure), True
        self._line.send(sent, None, self._timeout)
        self._peer.hear(sent)
        return len(sent)

    send = sendall = write

    def sendto(self, data: Any, address: Sequence[Any]) -> int:
        """Send a datagram."""
        sent, (host, port) = stream_bytes(data), _address(address)
        need_link()
        self._line.send(sent, (host, port), self._timeout)
        peer = Peer("socket", f"{host}:{port}")
        if not self._port:  # with no port of its own, it hears from whom it last wrote to
            self._remote, self._peer = (host, port), peer
        peer.hear(sent)
        return len(sent)

    def recv(self, bufsize: int, flags: int = 0) -> bytes:
        """Up to that many bytes as soon as there are any, or b"" once the peer has hung up."""
        return self.recvfrom(bufsize)[0]

    def recvfrom(self, bufsize: int, flags: int = 0) -> tuple[bytes, Address | None]:
        """As `recv`, with the sender's address."""
        self._wait_for(self.is_readable)
        if self._datagrams:
            data, sender = self._datagrams.popleft()
            return data[:bufsize], sender or self._remote or CLIENT
        return self._take(bufsize) or b"", self._remote

    def makefile(self, mode: str = "rb", buffering: int = 0) -> "socket":
        """The socket itself, which is a stream already."""
        return self

    def close(self) -> None:
        """Hang up."""
        self._received.clear()
        self._listening = False
        self._break(failure(errno.EBADF))

    def __enter__(self) -> "socket":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def is_readable(self) -> bool:
        """Whether a read, or `accept`, would return at once."""
        if self._listening:
            return link_is_up() and self._line.has_client()
        return super().is_readable() or bool(self._datagrams)

    def _begin(self, remote: Address, peer: Peer) -> None:
        self._remote, self._peer = remote, peer
        if not self._is_udp:
            _connections().add(self)

    def _break(self, error: OSError) -> None:
        self._error, self._ended = error, True
        self._line.close()
        _connections().discard(self)

    def _fetch(self) -> None:
        while self._peer and not self._ended and link_is_up():
            try:
                data, sender = self._line.receive(self._peer)
            except OSError as error:
                return self._break(error)
            if data is None:
                return None
            if self._is_udp:
                self._datagrams.append((data, sender))
                return None
            self._received += data
            self._ended = data == b""
            if len(self._received) > _MOST_BUFFERED:
                return None
        return None

    def _take(self, nbytes: int) -> bytes | None:
        if not self._received:
            self._timeline.poll()  # so that time passes for a script that reads on past the end
            if self._error:
                raise self._error.with_traceback(None)
        return super()._take(nbytes)

    def _wait_until(self, enough: Callable[[], bool]) -> None:
        try:
            self._wait_for(lambda: self.is_readable() and (enough() or self._ended))
        except OSError:
            if self._timeout and not self._received:
                raise

    def _wait_for(self, ready: Callable[[], bool]) -> None:
        limit = None if self._timeout is None else round(self._timeout * SECOND)
        if not self._timeline.wait(ready, limit):
            raise failure(errno.ETIMEDOUT if self._timeout else errno.EAGAIN)


def _connections() -> "weakref.WeakSet[socket]":
    """The run's open connections. They break when the link drops, and do not mend with it."""
    session = running()
    if "socket.connections" not in session.registers:
        connections = session.registers["socket.connections"] = weakref.WeakSet[socket]()

        def notice(is_up: object) -> None:
            for connection in [] if is_up else list(connections):
                connection._break(failure(errno.ECONNRESET))

        session.peripherals.on_input["link", None] = notice
    return session.registers["socket.connections"]


def _address(given: Sequence[Any]) -> Address:
    host, port = given[:2]
    return stream_bytes(host).decode(), int(port)
