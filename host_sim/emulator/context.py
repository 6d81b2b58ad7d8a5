"""Which emulated camera the running code is on, if any."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

_current: ContextVar["Session | None"] = ContextVar("session", default=None)


def current() -> "Session | None":
    """The session that is running in this thread. With None there are host paths and no limits."""
    return _current.get()


@contextmanager
def activated(session: "Session") -> Iterator[None]:
    """Make a session the current one for the length of a block."""
    token = _current.set(session)
    try:
        yield
    finally:
        _current.reset(token)


def running() -> "Session":
    """The current session, for the parts of the firmware that mean nothing without one."""
    session = _current.get()
    if session is None:
        raise RuntimeError("this needs an emulated camera; use `mlcam run` or host_sim.Camera")
    return session
