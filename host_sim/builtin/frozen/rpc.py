"""OpenMV's `rpc`, as calls by name. Nothing is put on the wire that it names."""

from collections.abc import Callable
from typing import Any

from host_sim.builtin import Emulated, stream_bytes
from host_sim.emulator.context import running

_WIRES = ("can", "i2c", "spi", "uart", "usb_vcp", "network", "wifi")


class rpc_master(Emulated):
    """Calls another device, whose results a test supplies."""

    def __init__(self, *wiring: object, **options: object) -> None:
        self._peripherals = running().peripherals

    def call(self, name: str, data: Any = b"", *timeouts: int, **named: int) -> memoryview | None:
        """The result, or None as when nobody answers."""
        running().timeline.poll()
        self._peripherals.record("rpc", name, stream_bytes(data))
        result = self._peripherals.latest("rpc", name)
        return None if result is None else memoryview(result)


class rpc_slave(Emulated):
    """Serves the calls that a test supplies, and records their results."""

    def __init__(self, *wiring: object, **options: object) -> None:
        self._functions: dict[object, Callable[[memoryview], Any]] = {}
        self._next: Callable[[], object] | None = None
        self._after_each: Callable[[], object] | None = None

    def register_callback(self, cb: Callable[[memoryview], Any]) -> None:
        """Offer a function under its own name."""
        self._functions[cb.__name__] = cb

    def schedule_callback(self, cb: Callable[[], object]) -> None:
        """Call back once the present call is answered."""
        self._next = cb

    def setup_loop_callback(self, cb: Callable[[], object]) -> None:
        """Call back after every call."""
        self._after_each = cb

    def loop(self, *timeouts: int, **named: int) -> None:
        """Serve until the run ends."""
        peripherals, is_offered = running().peripherals, self._functions.__contains__
        while running().timeline.wait(lambda: peripherals.peek("rpc", is_offered)):
            call = peripherals.take("rpc", is_offered)
            assert call
            result = self._functions[call.name](memoryview(call.value))
            peripherals.record("rpc", call.name, stream_bytes(result or b""))
            scheduled, self._next = self._next, None
            for callback in filter(None, (scheduled, self._after_each)):
                callback()


_BY_WIRE = {f"rpc_{wire}_master": rpc_master for wire in _WIRES} | {
    f"rpc_{wire}_slave": rpc_slave for wire in _WIRES
}
globals().update(_BY_WIRE)
__all__ = list(_BY_WIRE)
