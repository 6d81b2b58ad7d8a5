"""Loads a model as a board would, or else as only a PC can."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import ml
from host_sim.boards import load_board
from host_sim.runtimes import open_runtime
from ml.exact import from_float
from ml.model.edges import Input
from ml.model.own_engine import describe
from ml.preprocessing import Normalization
from mlcam.analysis.subject import Subject
from mlcam.analysis.verdicts import verdict
from mlcam.formats import c_array
from mlcam.terminal import warn


def load(subject: Subject, board_name: str | None) -> "ml.Model | PcModel":
    """The model on the engine that the board would use. It need not fit in the board's memory.

    A float original is worth scoring though no board runs it, so that is only a warning.
    """
    engine = None
    if board_name:
        result = verdict(subject, load_board(board_name))
        engine = result.engine
        if not result.ok:
            warn(f"{subject.path} does not run on {result.board.name}; `mlcam check` says why")
    try:
        return _as_on_a_board(subject, engine)
    except ValueError as refusal:
        try:
            model = PcModel(subject)
        except ValueError:
            raise refusal from None
    if not board_name:
        warn(f"no board runs {subject.path}, so LiteRT does here; `mlcam check` says why")
    return model


def _as_on_a_board(subject: Subject, engine: str | None) -> ml.Model:
    if not c_array.is_c(subject.path):
        return ml.Model(subject.path, engine=engine)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, c_array.model_name(subject.path))
        path.write_bytes(_data(subject))
        return ml.Model(path, engine=engine)


def _data(subject: Subject) -> bytes:
    return bytes(subject.graph.source.read(0, subject.size))


class PcModel:
    """What a postprocessor needs of `ml.Model`, over LiteRT, for a model with one picture in."""

    input_shape: tuple[tuple[int, ...], ...]
    input_dtype: tuple[str, ...]
    input_scale: tuple[float, ...]
    input_zero_point: tuple[int, ...]
    output_dtype: tuple[str, ...]
    output_scale: tuple[float, ...]
    output_zero_point: tuple[int, ...]
    labels: Sequence[object] | None = None

    def __init__(self, subject: Subject) -> None:
        self._runtime = open_runtime(_data(subject), "litert")
        vars(self).update(describe(subject.size, *subject.graph.edges()))
        quantization = from_float(self.input_scale[0]), self.input_zero_point[0]
        self._input = Input(self.input_shape[0], self.input_dtype[0], quantization)
        self.input_layout = (self._input.layout,)

    def predict(self, inputs: list[Normalization], *, callback: Callable[..., Any]) -> Any:
        """As `ml.Model.predict`."""
        fill = inputs[0].aimed_at(self._input)
        fill(self._runtime.inputs[0], self._input.shape, self._input.dtype)
        self._runtime.invoke()
        return callback(self, [fill], list(self._runtime.outputs))
