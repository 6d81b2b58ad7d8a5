"""The Nicla Vision's distance sensor."""

from host_sim.builtin import Emulated
from host_sim.emulator.context import running

__all__ = ["VL53L1X"]

_UNSUPPLIED = 500  # mm


class VL53L1X(Emulated):
    """It reads the distance that a test has supplied."""

    def __init__(self, bus: object, address: int = 0x29) -> None:
        self._address = address

    def read(self) -> int:
        """The distance in millimetres."""
        running().timeline.poll()
        return running().peripherals.latest("distance", self._address, _UNSUPPLIED)
