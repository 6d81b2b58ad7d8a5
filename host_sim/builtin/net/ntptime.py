"""`ntptime`. No server is asked: the date is the test's, or with `--network` the PC's."""

import time as pc

from host_sim.builtin.core.time import gmtime, mktime
from host_sim.builtin.hardware.clocks import RTC
from host_sim.builtin.net import need_link
from host_sim.emulator.context import running
from host_sim.emulator.timeline import SECOND

__all__ = ["host", "settime", "time", "timeout"]

host = "pool.ntp.org"
timeout = 1

_AT_BOOT = (2025, 1, 1, 0, 0, 0)  # so that runs repeat


def time() -> int:
    """Seconds since the start of 2000, in UTC."""
    session = running()
    need_link()
    if session.network:
        return mktime(pc.gmtime())
    return (
        mktime(session.peripherals.latest("ntp", None, _AT_BOOT)) + session.timeline.now // SECOND
    )


def settime() -> None:
    """Set the board's clock to `time`."""
    year, month, day, hour, minute, second, weekday, _ = gmtime(time())
    RTC().datetime((year, month, day, weekday, hour, minute, second, 0))
