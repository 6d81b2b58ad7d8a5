"""MicroPython's `asyncio`, on virtual time.

It is not CPython's under another clock, since the two differ in what they accept and in the order
of their tasks, and since CPython's would catch the end of the run.
"""

from host_sim.builtin.asyncio.loop import (
    CancelledError,
    Loop,
    Task,
    create_task,
    current_task,
    get_event_loop,
    new_event_loop,
    run,
)
from host_sim.builtin.asyncio.streams import (
    Server,
    StreamReader,
    StreamWriter,
    open_connection,
    start_server,
)
from host_sim.builtin.asyncio.waiting import (
    Event,
    Lock,
    ThreadSafeFlag,
    TimeoutError,
    gather,
    sleep,
    sleep_ms,
    wait_for,
    wait_for_ms,
)

__all__ = ["CancelledError", "Event", "Lock", "Loop", "Task", "ThreadSafeFlag", "TimeoutError"]
__all__ += ["create_task", "current_task", "get_event_loop", "new_event_loop", "run"]
__all__ += ["gather", "sleep", "sleep_ms", "wait_for", "wait_for_ms"]
__all__ += ["Server", "StreamReader", "StreamWriter", "open_connection", "start_server"]
