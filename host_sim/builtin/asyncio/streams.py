"""Streams on a UART or a socket, and servers."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin import Emulated, stream_bytes
from host_sim.builtin.asyncio.loop import create_task, until
from host_sim.builtin.asyncio.waiting import sleep_ms
from host_sim.builtin.core.select import POLLIN, readiness
from host_sim.builtin.core.streams import ALL
from host_sim.builtin.net import socket
from host_sim.builtin.net.ssl import PROTOCOL_TLS_CLIENT, SSLContext


class Stream(Emulated):
    """Reads and writes while other tasks run. It is both the reader and the writer."""

    def __init__(self, s: Any, e: dict[str, Any] | None = None) -> None:
        self.s = s  # scripts reach for it by this name
        self._extra = e or {}

    def get_extra_info(self, name: str) -> Any:
        """`peername` is the address of a server's client."""
        return self._extra[name]

    async def read(self, n: int = ALL) -> bytes:
        """Up to `n` bytes as soon as there are any, or else all up to the end."""
        data = b""
        while (piece := await self._when_readable(lambda: self.s.read(n))) and n == ALL:
            data += piece
        return data + piece

    async def readinto(self, buffer: Any) -> int:
        """As `read`, into a buffer. It gives the number of bytes."""
        return await self._when_readable(lambda: self.s.readinto(buffer))

    async def readexactly(self, n: int) -> bytes:
        """That many bytes, or EOFError."""
        data = b""
        while len(data) < n:
            piece = await self.read(n - len(data))
            if not piece:
                raise EOFError
            data += piece
        return data

    async def readline(self) -> bytes:
        """Up to a line end, or the stream's."""
        line = b""
        while not line.endswith(b"\n") and (piece := await self._when_readable(self.s.readline)):
            line += piece
        return line

    def write(self, data: Any) -> None:
        """Send text as UTF-8, or any buffer."""
        self.s.write(stream_bytes(data))

    async def drain(self) -> None:
        """Nothing is held back, so this only gives the others a turn."""
        await sleep_ms(0)

    async def awrite(self, data: Any, off: int = 0, sz: int = ALL) -> None:
        """`write` and `drain`, as older scripts call them."""
        self.write(stream_bytes(data)[off : None if sz == ALL else off + sz])
        await self.drain()

    awritestr = awrite

    def close(self) -> None:
        """As in MicroPython, it is `wait_closed` that closes."""

    async def wait_closed(self) -> None:
        """Close the socket or the port."""
        self.s.close()

    aclose = wait_closed

    async def __aenter__(self) -> "Stream":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.wait_closed()

    async def _when_readable(self, read: Callable[[], Any]) -> Any:
        while True:
            await until(lambda: readiness(self.s, POLLIN))
            if (result := read()) is not None:
                return result


StreamReader = StreamWriter = Stream


async def open_connection(
    host: str, port: int, ssl: Any = None, server_hostname: str | None = None
) -> tuple[Stream, Stream]:
    """A reader and a writer for a new connection. `ssl` is True or a context."""
    connection = socket.socket()
    connection.connect((host, port))
    if ssl:
        context = SSLContext(PROTOCOL_TLS_CLIENT) if ssl is True else ssl
        context.wrap_socket(connection, server_hostname=server_hostname or host)
    connection.setblocking(False)
    await sleep_ms(0)
    stream = Stream(connection)
    return stream, stream


class Server(Emulated):
    """Starts a task for each client."""

    def __init__(
        self, listener: socket.socket, serve: Callable[[Stream, Stream], Any], ssl: Any
    ) -> None:
        self._closed = False
        self.task = create_task(self._accept(listener, serve, ssl))

    def close(self) -> None:
        """Take no more clients."""
        self._closed = True

    async def wait_closed(self) -> None:
        """Wait until somebody has called `close`."""
        await self.task

    async def __aenter__(self) -> "Server":
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
        await self.wait_closed()

    async def _accept(
        self, listener: socket.socket, serve: Callable[[Stream, Stream], Any], ssl: Any
    ) -> None:
        with listener:
            while True:
                await until(lambda: self._closed or listener.is_readable())
                if self._closed:
                    return
                try:
                    connection, address = listener.accept()
                    if ssl:
                        ssl.wrap_socket(connection, server_side=True)
                except OSError:  # one client's failure is not the server's
                    continue
                connection.setblocking(False)
                stream = Stream(connection, {"peername": address})
                create_task(serve(stream, stream))


async def start_server(
    cb: Callable[[Stream, Stream], Any], host: str, port: int, backlog: int = 5, ssl: Any = None
) -> Server:
    """Listen, and run `cb(reader, writer)` for each client."""
    listener = socket.socket()
    listener.bind((host, port))
    listener.listen(backlog)
    server = Server(listener, cb, ssl)
    await sleep_ms(0)
    return server
