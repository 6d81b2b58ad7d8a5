"""I2C and SPI, with the methods of both `machine` and `pyb`. A test plays the other chip."""

from collections.abc import Iterable, Mapping
from typing import Any

from host_sim.builtin import Emulated, stream_bytes
from host_sim.emulator.context import running
from host_sim.emulator.peripherals import Name

_BITS = 8  # in a byte


class _Bus(Emulated):
    MASTER, SLAVE = CONTROLLER, PERIPHERAL = 0, 1

    def __init__(self, id: Name = 0, *settings: object, **options: object) -> None:
        self._id = id
        self._peripherals = running().peripherals

    def init(self, *settings: object, **options: object) -> None:
        """Accepted."""

    def deinit(self) -> None:
        """Accepted."""


class I2C(_Bus):
    """A chip is supplied under its address: the bytes that a read gives, or {register: bytes}."""

    _register = 0  # where the next read begins

    def scan(self) -> list[int]:
        """The addresses of the supplied chips."""
        return sorted(name for name in self._peripherals.names("i2c") if isinstance(name, int))

    def is_ready(self, addr: int) -> bool:
        """Whether a chip is supplied at that address."""
        return addr in self.scan()

    def writeto(self, addr: int, buf: Any, stop: bool = True) -> int:
        """Send bytes, of which the first chooses a register."""
        sent = stream_bytes(buf)
        self._write(addr, sent, register=int.from_bytes(sent[:1]))
        return len(sent)

    def writevto(self, addr: int, vector: Iterable[Any], stop: bool = True) -> int:
        """Send several buffers as one."""
        return self.writeto(addr, b"".join(map(stream_bytes, vector)))

    def writeto_mem(self, addr: int, memaddr: int, buf: Any, *, addrsize: int = 8) -> None:
        """Send a register's number, and then bytes."""
        self._write(addr, memaddr.to_bytes(addrsize // _BITS) + stream_bytes(buf), memaddr)

    def readfrom(self, addr: int, nbytes: int, stop: bool = True) -> bytes:
        """Read bytes. Those that the test has not supplied are zeros."""
        running().timeline.poll()
        chip = self._peripherals.latest("i2c", addr)
        if chip is None:
            running().warn(
                f"no chip is supplied at I2C address {addr:#04x}, so it reads as zeros; "
                "use camera.supply in a test, or --modules with a stand-in for its driver"
            )
        if isinstance(chip, Mapping):
            memory = {
                register + offset: byte
                for register, content in chip.items()
                for offset, byte in enumerate(_bytes_or_one(content))
            }
            return bytes(memory.get(self._register + offset, 0) for offset in range(nbytes))
        return _bytes_or_one(chip or b"")[:nbytes].ljust(nbytes, b"\0")

    def readfrom_into(self, addr: int, buf: Any, stop: bool = True) -> None:
        """As `readfrom`, into a buffer."""
        _view(buf)[:] = self.readfrom(addr, len(_view(buf)))

    def readfrom_mem(self, addr: int, memaddr: int, nbytes: int, *, addrsize: int = 8) -> bytes:
        """Send a register's number, and then read."""
        self.writeto_mem(addr, memaddr, b"", addrsize=addrsize)
        return self.readfrom(addr, nbytes)

    def readfrom_mem_into(self, addr: int, memaddr: int, buf: Any, *, addrsize: int = 8) -> None:
        """As `readfrom_mem`, into a buffer."""
        _view(buf)[:] = self.readfrom_mem(addr, memaddr, len(_view(buf)), addrsize=addrsize)

    def send(self, send: Any, addr: int = 0, *, timeout: int = 5000) -> None:
        """`pyb`'s `writeto`."""
        self.writeto(addr, _bytes_or_one(send))

    def recv(self, recv: Any, addr: int = 0, *, timeout: int = 5000) -> Any:
        """`pyb`'s `readfrom`, of a number of bytes or into a buffer."""
        if isinstance(recv, int):
            return self.readfrom(addr, recv)
        self.readfrom_into(addr, recv)
        return recv

    def mem_write(
        self, data: Any, addr: int, memaddr: int, *, timeout: int = 5000, addr_size: int = 8
    ) -> None:
        """`pyb`'s `writeto_mem`."""
        self.writeto_mem(addr, memaddr, _bytes_or_one(data), addrsize=addr_size)

    def mem_read(
        self, data: Any, addr: int, memaddr: int, *, timeout: int = 5000, addr_size: int = 8
    ) -> Any:
        """`pyb`'s `readfrom_mem`."""
        self.writeto_mem(addr, memaddr, b"", addrsize=addr_size)
        return self.recv(data, addr)

    def _write(self, addr: int, data: bytes, register: int) -> None:
        self._register = register
        self._peripherals.record("i2c", addr, data)
        self._peripherals.latest("i2c", addr)  # a chip that is supplied as an error raises it


class SPI(_Bus):
    """Reads take the bytes that are supplied for the bus, in order, and then zeros."""

    MSB, LSB = 0, 1

    def write(self, buf: Any) -> None:
        """Send bytes."""
        self._peripherals.record("spi", self._id, stream_bytes(buf))

    def read(self, nbytes: int, write: int = 0) -> bytes:
        """Read bytes."""
        running().timeline.poll()
        waiting = running().registers.setdefault(("spi", self._id), bytearray())
        while event := self._peripherals.take("spi", self._id):
            waiting += event.value
        data = bytes(waiting[:nbytes])
        del waiting[:nbytes]
        return data.ljust(nbytes, b"\0")

    def readinto(self, buf: Any, write: int = 0) -> None:
        """As `read`, into a buffer."""
        _view(buf)[:] = self.read(len(_view(buf)))

    def write_readinto(self, write_buf: Any, read_buf: Any) -> None:
        """Send and read at once."""
        self.write(write_buf)
        self.readinto(read_buf)

    def send(self, send: Any, *, timeout: int = 5000) -> None:
        """`pyb`'s `write`."""
        self.write(_bytes_or_one(send))

    def recv(self, recv: Any, *, timeout: int = 5000) -> Any:
        """`pyb`'s `read`, of a number of bytes or into a buffer."""
        if isinstance(recv, int):
            return self.read(recv)
        self.readinto(recv)
        return recv

    def send_recv(self, send: Any, recv: Any = None, *, timeout: int = 5000) -> Any:
        """`pyb`'s `write_readinto`."""
        self.send(send)
        return self.recv(len(_bytes_or_one(send)) if recv is None else recv)


def _bytes_or_one(data: Any) -> bytes:
    return bytes([data & 0xFF]) if isinstance(data, int) else stream_bytes(data)


def _view(buffer: Any) -> memoryview:
    return memoryview(buffer).cast("B")
