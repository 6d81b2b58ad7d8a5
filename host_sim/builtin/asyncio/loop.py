"""Tasks, and the loop that takes them in turn. Every kind of waiting is `until`."""

import types
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

from host_sim.builtin import Emulated
from host_sim.builtin.core.sys import print_exception
from host_sim.emulator.context import running
from host_sim.emulator.timeline import EndOfRun

Condition = Callable[[], object]
Steps = Generator[Condition | None, None, Any]  # what to wait for; None only gives others a turn
Handler = Callable[["Loop", dict[str, Any]], object]

_MOST_WAITS_TO_TIDY_UP = 100  # in a task's `finally` blocks, once the run is over


class CancelledError(BaseException):
    """Raised in a task that was cancelled, and in whatever awaits it."""


@types.coroutine
def until(condition: Condition, timeout: int | None = None) -> Steps:
    """Let other tasks run until a condition holds, or for at most `timeout` microseconds."""
    loop, timeline, task = get_event_loop(), running().timeline, current_task()
    alarm = None
    if timeout is not None:
        alarm = timeline.call_after(timeout, lambda: loop.wake(task), hard=True)
    try:
        yield condition
    finally:
        timeline.cancel(alarm)


class Task(Emulated):
    """A coroutine that the loop runs. Awaiting it gives its result."""

    def __init__(self, coro: Any) -> None:
        self.coro = coro
        self.claimed = False  # somebody has asked for its outcome, so a failure is theirs
        self.error: BaseException | None = None
        self.value: Any = None
        self._done = False
        self._cancelling = False
        self._awaited: Task | None = None

    def done(self) -> bool:
        """Whether it has ended, in any way."""
        return self._done

    def cancel(self) -> bool:
        """Raise CancelledError where it waits. False means that it had already ended."""
        loop = get_event_loop()
        if self is loop.current:
            raise RuntimeError("can't cancel self")
        if self._done:
            return False
        if not (self._awaited and self._awaited.cancel()):
            self._cancelling = True
            loop.wake(self)
        return True

    def __await__(self) -> Steps:
        self.claimed = True
        if not self._done:
            waiter = current_task()
            waiter._awaited = self
            try:
                yield self.done
            finally:
                waiter._awaited = None
        if self.error:
            raise self.error
        return self.value

    __iter__ = __await__

    def step(self) -> Condition | None:
        """Run up to the next wait, and say what that is for."""
        cancelling, self._cancelling = self._cancelling, False
        try:
            return self.coro.throw(CancelledError()) if cancelling else self.coro.send(None)
        except StopIteration as stop:
            self.value = stop.value
        except (Exception, CancelledError) as error:
            self.error = error
        self._done = True
        return None


class Loop(Emulated):
    """The run's one event loop."""

    def __init__(self) -> None:
        self.current: Task | None = None
        self._timeline = running().timeline
        self._ready: deque[Task] = deque()
        self._waiting: dict[Task, Condition] = {}
        self._handler: Handler | None = None
        self._stopped = False
        running().ending.callback(self._unwind)

    def create_task(self, coro: Any) -> Task:
        """Have a coroutine start at its turn."""
        if not hasattr(coro, "send"):
            raise TypeError("coroutine expected")
        self._ready.append(Task(coro))
        return self._ready[-1]

    def run_until_complete(self, awaitable: Any) -> Any:
        """Run every task until this one ends, and give its result."""
        main = as_task(awaitable)
        main.claimed = True
        self._run(main.done)
        if main.error:
            raise main.error
        return main.value

    def run_forever(self) -> None:
        """Run until `stop`, or until no task is left."""
        self._run(lambda: not (self._ready or self._waiting))

    def stop(self) -> None:
        """Have the loop return."""
        self._stopped = True

    def close(self) -> None:
        """Accepted."""

    def set_exception_handler(self, handler: Handler | None) -> None:
        """Choose who hears of a task that failed with nobody awaiting it."""
        self._handler = handler

    def get_exception_handler(self) -> Handler | None:
        """What `set_exception_handler` was given."""
        return self._handler

    @staticmethod
    def default_exception_handler(loop: "Loop", context: dict[str, Any]) -> None:
        """Print the error and go on, as a board does."""
        error = context["exception"]
        print(context["message"], file=running().stdout)
        print_exception(error)
        running().warn(f"a task that nobody awaits failed with {type(error).__name__}: {error}")

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """Report an error."""
        (self._handler or self.default_exception_handler)(self, context)

    def wake(self, task: Task) -> None:
        """End a task's wait, if it is in one."""
        if self._waiting.pop(task, None):
            self._ready.append(task)

    def _run(self, finished: Condition) -> None:
        self._stopped = False
        while not (finished() or self._stopped):
            if self._timeline.over:
                raise EndOfRun
            if not self._ready:
                self._timeline.wait(self._any_ready)
            task = self._ready.popleft()
            if not task.done():
                self._step(task)
            elif not task.claimed:
                message = "Task exception wasn't retrieved"
                self.call_exception_handler(
                    {"message": message, "exception": task.error, "future": task}
                )

    def _step(self, task: Task) -> None:
        outer, self.current = self.current, task
        try:
            condition = task.step()
        finally:
            self.current = outer
        if condition:
            self._waiting[task] = condition
        self._any_ready()
        if task.done():
            if isinstance(task.error, Exception):
                self._ready.append(task)  # to be reported, unless it is claimed before then
        elif not condition:
            # Those whose sleep has ended go first. If all tasks only yield, time still passes.
            self._ready.append(task)
            self._timeline.poll()
            self._any_ready()
            self._ready.remove(task)
            self._ready.append(task)

    def _any_ready(self) -> bool:
        for task, condition in list(self._waiting.items()):
            if condition():
                self.wake(task)
        return bool(self._ready)

    def _unwind(self) -> None:
        """Run the tasks' `finally` blocks now, or the collector would, with no board left."""
        while self._ready or self._waiting:
            task = self.current = (
                self._ready.popleft() if self._ready else self._waiting.popitem()[0]
            )
            with suppress(EndOfRun, Exception, CancelledError):
                for _ in range(_MOST_WAITS_TO_TIDY_UP):
                    task.coro.throw(EndOfRun())


def get_event_loop() -> Loop:
    """The loop."""
    registers = running().registers
    return registers.get("asyncio.loop") or new_event_loop()


def new_event_loop() -> Loop:
    """Forget every task."""
    loop = running().registers["asyncio.loop"] = Loop()
    return loop


def create_task(coro: Any) -> Task:
    """Have a coroutine start at its turn, even before the loop runs."""
    return get_event_loop().create_task(coro)


def as_task(awaitable: Any) -> Task:
    """The task itself, or a new one for a coroutine."""
    return awaitable if isinstance(awaitable, Task) else create_task(awaitable)


def current_task() -> Task:
    """The task that is running."""
    task = get_event_loop().current
    if task is None:
        raise RuntimeError("no running event loop")
    return task


def run(coro: Any) -> Any:
    """Run every task until this coroutine ends, and give its result."""
    return get_event_loop().run_until_complete(create_task(coro))
