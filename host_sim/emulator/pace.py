"""How much virtual time a `predict` takes."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from host_sim.emulator.timeline import MILLISECOND

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

_STRETCH = 1_000_000  # the instructions between two pauses of our engine, about


class _Duration(NamedTuple):
    microseconds: int
    stretches: int = 1


_TOKEN = _Duration(MILLISECOND)  # no estimate of a board's speed: scripts divide by it


class Pace:
    """Spends a token millisecond, or if it `is_realistic`, the middle of the board's estimate."""

    def __init__(self, session: "Session", is_realistic: bool) -> None:
        self._session, self._is_realistic = session, is_realistic
        self._durations: dict[int, _Duration] = {}  # by id, so as to keep no model alive

    def note(self, model: Any, path: Any) -> None:
        """A model has just been loaded from a path on the board, or by a built-in name."""
        if self._is_realistic:
            engine = getattr(model, "engine", "openmv")  # OpenMV's own Model does not say
            self._durations[id(model)] = self._estimate(os.fsdecode(path), engine)

    def begin(self) -> None:
        """End the run if its time is up, since a script may do nothing but predict."""
        if self._is_realistic:
            self._session.timeline.advance(0)

    def spend(self, model: Any) -> None:
        """The time of a whole inference."""
        self._session.timeline.spend(self._durations.get(id(model), _TOKEN).microseconds)

    async def spend_in_stretches(self, model: Any) -> None:
        """The same, with a turn for the other tasks wherever a board's engine would pause."""
        microseconds, stretches = self._durations.get(id(model), _TOKEN)
        each, rest = divmod(microseconds, stretches)
        self._session.timeline.spend(each + rest)
        try:
            model._facts["busy"] = True  # as it is until the board's last stretch
            for _ in range(stretches - 1):
                await self._session.load("asyncio").sleep(0)
                self._session.timeline.spend(each)
        finally:
            model._facts["busy"] = False

    def _estimate(self, path: str, engine: str) -> _Duration:
        from host_sim.costs.estimate import Timing
        from ml import planner, tflite
        from ml.source import Source

        session = self._session
        if not session.files.exists(path):  # a built-in name
            path = session.load("ml.model.options").path_text(path)
        graph = tflite.read(Source.of(session.files.find(path).read_bytes()))
        timing = Timing(planner.settle(graph))
        if not (estimate := timing.on(session.board, engine)):
            session.warn(
                f"predict takes 1 ms, not a realistic time: {timing.obstacle(session.board)}"
            )
            return _TOKEN
        microseconds = round(MILLISECOND * (estimate.least_ms + estimate.most_ms) / 2)
        stretches = 1 if engine == "openmv" else 1 + estimate.instructions // _STRETCH
        # Setting a predict up in Python takes time too, and so a tiny model takes the token.
        return _Duration(max(microseconds, _TOKEN.microseconds), stretches)
