"""Sleeps, events, locks, and waiting for other tasks."""

import types
from collections import deque
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.asyncio.loop import (
    CancelledError,
    Steps,
    as_task,
    until,
)
from host_sim.emulator.timeline import MILLISECOND


class TimeoutError(Exception):
    """Raised by `wait_for`. As in MicroPython, it is no OSError."""


@types.coroutine
def sleep_ms(ms: int) -> Steps:
    """Let the other tasks run for that long. With 0, each that is ready has a turn."""
    if not isinstance(ms, int):
        raise TypeError(f"can't convert {type(ms).__name__} to int")
    if ms > 0:
        yield from until(lambda: False, ms * MILLISECOND)
    else:
        yield None


def sleep(seconds: float) -> Any:
    """As `sleep_ms`."""
    return sleep_ms(int(seconds * 1000))


async def wait_for_ms(awaitable: Any, timeout: float | None) -> Any:
    """The result, unless the time passes first: then the task is cancelled."""
    task = as_task(awaitable)
    task.claimed = True
    try:
        await until(task.done, None if timeout is None else int(timeout) * MILLISECOND)
    except CancelledError:
        task.cancel()
        raise
    if task.cancel():
        await until(task.done)
        if isinstance(task.error, CancelledError):
            raise TimeoutError
    return await task


def wait_for(awaitable: Any, timeout: float | None) -> Any:
    """As `wait_for_ms`, in seconds."""
    return wait_for_ms(awaitable, None if timeout is None else timeout * 1000)


async def gather(*awaitables: Any, return_exceptions: bool = False) -> list[Any]:
    """The results of several tasks. The first error is raised at once, and the others run on."""
    tasks = [as_task(awaitable) for awaitable in awaitables]

    def failure() -> BaseException | None:
        errors = (task.error for task in tasks if task.error)
        return None if return_exceptions else next(errors, None)

    for task in tasks:
        task.claimed = True
    try:
        await until(lambda: failure() or all(task.done() for task in tasks))
    except CancelledError:
        for task in tasks:
            task.cancel()
        raise
    for task in tasks:
        task.claimed = task.done()
    if error := failure():
        raise error
    return [task.error or task.value for task in tasks]


class Event(Emulated):
    """A flag that any number of tasks can wait for."""

    def __init__(self) -> None:
        self.state = False
        self._times_set = 0  # so that a waiter sees a `set` that was cleared at once

    def is_set(self) -> bool:
        """Whether `set` came last."""
        return self.state

    def set(self) -> None:
        """Wake the tasks that wait."""
        self.state = True
        self._times_set += 1

    def clear(self) -> None:
        """Have `wait` wait again."""
        self.state = False

    async def wait(self) -> bool:
        """Return once it is set."""
        if not self.state:
            before = self._times_set
            await until(lambda: self._times_set > before)
        return True


class ThreadSafeFlag(Event):
    """An event that an interrupt may set, and that clears as its waiter wakes."""

    async def wait(self) -> None:  # type: ignore[override]
        """Return once it is set, and clear it."""
        await super().wait()
        self.clear()


class Lock(Emulated):
    """Lets one task in at a time, in the order in which they asked."""

    def __init__(self) -> None:
        self._queue: deque[object] = deque()  # the first has the lock

    def locked(self) -> bool:
        """Whether a task has it."""
        return bool(self._queue)

    async def acquire(self) -> bool:
        """Wait for the lock, and take it."""
        ticket = object()
        self._queue.append(ticket)
        try:
            if self._queue[0] is not ticket:
                await until(lambda: self._queue[0] is ticket)
        except CancelledError:
            self._queue.remove(ticket)
            raise
        return True

    def release(self) -> None:
        """Pass it on."""
        if not self._queue:
            raise RuntimeError("Lock not acquired")
        self._queue.popleft()

    async def __aenter__(self) -> bool:
        return await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()
