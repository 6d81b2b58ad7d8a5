"""MicroPython's `umqtt`: `simple`, which is `mqtt`, and `robust`, which connects again."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from host_sim.builtin import not_emulated
from host_sim.builtin.core.time import sleep
from host_sim.builtin.net import mqtt as simple

__all__ = ["simple"]
__all__ += ["robust"]  # noqa: F822


class _RobustClient(simple.MQTTClient):
    """Tries each operation until it succeeds. As on a board, it does not subscribe again."""

    DELAY = 2
    DEBUG = False

    def delay(self, attempts: int) -> None:
        """Wait before the next attempt."""
        sleep(self.DELAY)

    def reconnect(self) -> int:
        """Connect, however long it takes."""
        attempts = 0
        while True:
            try:
                return self.connect(clean_session=False)
            except OSError:
                attempts += 1
                self.delay(attempts)

    def publish(self, topic: Any, msg: Any, retain: bool = False, qos: int = 0) -> None:
        """Send a message."""
        self._persist(super().publish, topic, msg, retain, qos)

    def wait_msg(self) -> None:
        """Wait for one packet."""
        self._persist(super().wait_msg)

    def check_msg(self, attempts: int = 2) -> None:
        """As `wait_msg`, if something has come."""
        self._persist(super().check_msg)

    def _persist(self, operation: Callable[..., None], *arguments: object) -> None:
        while True:
            try:
                return operation(*arguments)
            except OSError:
                self.reconnect()


def __getattr__(name: str) -> ModuleType:
    if name != "robust":
        raise AttributeError(not_emulated("umqtt", name))
    # Scripts set DELAY and DEBUG on the class, so each run has a class of its own.
    robust = ModuleType(name)
    vars(robust)["MQTTClient"] = type("MQTTClient", (_RobustClient,), {"__module__": name})
    return robust
