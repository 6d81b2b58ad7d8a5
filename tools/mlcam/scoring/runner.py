"""A model with its labels, its postprocessor and its pixel range: a picture in, an answer out."""

import inspect
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ml.model.edges import Input
from ml.preprocessing import Normalization, size_for
from ml.tflite import Graph
from ml.utils import dequantize
from mlcam.analysis import heads, input_range
from mlcam.analysis.heads import Head, Kind, Outputs
from mlcam.analysis.subject import Subject
from mlcam.errors import CommandError
from mlcam.formats import labels
from mlcam.scoring import models
from mlcam.scoring.answers import Answer, Box, findings_in
from mlcam.scoring.options import (
    RAW,
    as_flags,
    is_range_given,
    normalization_keywords,
    postprocessor_keywords,
)
from mlcam.scoring.pictures import camera_frame
from mlcam.terminal import printable, warn

FAINT = 0.1  # the detectors' suppression drops whatever scores less
_WHITE = 255
_LEAST_SHARED_RANGE = 0.4


class Runner:
    """`args` has what `add_model_options` and `add_pixel_options` declare."""

    def __init__(self, path: str, args: Namespace) -> None:
        self.path = path
        subject = Subject(path)
        self._input_size = _picture_size(subject)
        self._input = subject.graph.tensors[subject.graph.inputs[0]]
        self.labels = _labels(subject.graph, args.labels)
        self.outputs = Outputs.of(subject.graph, len(self.labels))
        self.head = _chosen(path, self.outputs, args.postprocess)
        self.kind = self.head.kind if self.head else Kind.RAW
        self.pixels = normalization_keywords(args)
        self.wanted = input_range.wanted(subject.graph)
        self._keywords = _keywords(self.head, self.outputs, postprocessor_keywords(args))
        self._postprocess = self.head and self.head.postprocessor(**self._keywords)
        self._keen = None  # the same postprocessor, with a low threshold
        if self.head and (self.threshold or 0) > FAINT:
            self._keen = self.head.postprocessor(**self._keywords | {"threshold": FAINT})
        self._model: Any = models.load(subject, args.board)
        self._model.labels = self.labels or None
        if self.kind == Kind.CLASSES:  # so that Classify answers with indices
            self._model.labels = list(range(self.class_count))

    @property
    def class_count(self) -> int:
        """How many classes the model tells apart, or 0 if neither outputs nor labels say."""
        if self.kind == Kind.CLASSES:
            return max(self.outputs.score_count, 2)  # one sigmoid stands for two classes
        if self.kind == Kind.CENTRES and self.outputs.only_grid:
            return self.outputs.only_grid.channels
        return len(self.names)

    @property
    def names(self) -> list[str]:
        """The model's labels, or else those of its postprocessor."""
        return self.labels or list(self.head.labels if self.head else ())

    def name(self, label: int) -> str:
        """A class's name, or its number if it has none."""
        return (self.names[label] if 0 <= label < len(self.names) else "") or str(label)

    def caption(self, label: int) -> str:
        """As `name`, for beside a score, where a bare number would be misread."""
        return self.name(label) if self.names else f"class {label}"

    @property
    def threshold(self) -> float | None:
        """The score that a detection must pass."""
        return getattr(self._postprocess, "threshold", None)

    @property
    def heading(self) -> str:
        """Says which postprocessor is in use."""
        used = self.head.written(self._keywords) if self.head else "none, so the outputs are raw"
        return f"{printable(self.path)}: postprocessor {used}"

    @property
    def is_float(self) -> bool:
        """Whether the input takes floats."""
        return self._input.dtype == "f"

    def range_of(self, pixels: Mapping[str, Any]) -> np.ndarray:
        """What the model sees for black and for white, by channel, with these keywords."""
        if self.is_float or not self._input.scale or is_range_given(pixels):
            norm = Normalization(**pixels)
            return (np.array(norm.scale)[:, None] - norm.mean) / np.array(norm.stdev)
        black = np.iinfo(self._input.dtype).min - self._input.zero_point
        return np.array([[black], [black + _WHITE]]) * self._input.scale

    def can_take(self, pixels: Mapping[str, Any]) -> bool:
        """Whether the input was quantised for about the range that these keywords give."""
        if self.is_float or not self._input.scale:
            return True
        given, held = self.range_of(pixels), self.range_of({})
        shared = min(given.max(), held.max()) - max(given.min(), held.min())
        return bool(shared > _LEAST_SHARED_RANGE * max(np.ptp(given), np.ptp(held)))

    def warn_of_range(self) -> None:
        """Say so if the file suggests that the range in use is wrong."""
        if self.wanted and not is_range_given(self.pixels):
            flags = as_flags(self.wanted.keywords)
            if not np.allclose(self.range_of(self.wanted.keywords), self.range_of(self.pixels)):
                warn(f"{self.path} seems to want {flags}, since {self.wanted.evidence}")
        if not self.can_take(self.pixels):
            warn(
                f"the input of {self.path} was quantised for another range than the one given, "
                "so most of a picture's levels are lost; try without --scale, --mean and --stdev"
            )

    def answer(
        self, picture: np.ndarray, pixels: Mapping[str, Any] | None = None, faint: bool = False
    ) -> Answer:
        """Run on a (height, width, 3) picture, with other `Normalization` keywords if given."""
        frame = camera_frame(picture, self._input_size)
        across, down = picture.shape[1] / frame.width(), picture.shape[0] / frame.height()

        def finish(model: Any, inputs: list[Any], outputs: list[np.ndarray]) -> Answer:
            seen = Box(*inputs[0].roi).scaled(across, down)
            inputs[0].roi = tuple(map(round, seen))  # results then land in the picture itself
            if not self._postprocess:
                real = [np.array(dequantize(model, raw, i)) for i, raw in enumerate(outputs)]
                return Answer(arrays=real, seen=seen)
            result = self._postprocess(model, inputs, outputs)
            if self.kind == Kind.MASK:
                return Answer(arrays=[np.array(result)], seen=seen)
            findings = with_faint = findings_in(result, self.kind)
            if faint and self._keen:
                with_faint = findings_in(self._keen(model, inputs, outputs), self.kind)
            return Answer(findings, with_faint, seen=seen)

        # With the default spelt out, ml.Model does not repeat what `warn_of_range` has said.
        default = {"scale": (0, 1)} if self.is_float else {}
        normalization = Normalization(**{**default, **(self.pixels if pixels is None else pixels)})
        answer: Answer = self._model.predict([normalization(frame)], callback=finish)
        return answer


def _picture_size(subject: Subject) -> tuple[int, int]:
    inputs = [subject.graph.tensors[index] for index in subject.graph.inputs]
    try:
        if len(inputs) != 1:
            raise ValueError(f"it has {len(inputs)} inputs")
        return size_for(Input(inputs[0].shape, inputs[0].dtype))
    except ValueError as error:
        raise CommandError(
            f"{subject.path} does not take one picture ({error}); "
            "feed it from a script, with `mlcam run`"
        ) from None


def _labels(graph: Graph, given: Path | None) -> list[str]:
    is_checked = not given and labels.beside(graph)  # by ml.Model, which warns by itself
    found = labels.of_model(graph) if is_checked else labels.for_use(graph, given)
    return found.names if found else []


def _chosen(path: str, outputs: Outputs, name: str | None) -> Head | None:
    if name:
        return None if name == RAW else heads.named(name)
    candidates = heads.suitable(outputs)
    if len(candidates) > 1:
        shapes = ", ".join(map(str, outputs.shapes))
        options = " or ".join(f"--postprocess {head.short_name}" for head in candidates)
        raise CommandError(f"the outputs of {path}, {shapes}, are ambiguous; give {options}")
    return candidates[0] if candidates else None


def _keywords(head: Head | None, outputs: Outputs, given: dict[str, Any]) -> dict[str, Any]:
    """The head's own for this model, and those of the user's that it takes."""
    takes = inspect.signature(head.postprocessor).parameters if head else {}
    for keyword in given.keys() - takes.keys():
        whose = head.short_name if head else "a raw output"
        warn(f"--{keyword.replace('_', '-')} is ignored, since {whose} has no use for it")
    if head and (lacking := [keyword for keyword in head.required if keyword not in given]):
        raise CommandError(f"{head.short_name} needs --{lacking[0]}, which the model's file lacks")
    own = head.keywords(outputs) if head else {}
    return own | {keyword: value for keyword, value in given.items() if keyword in takes}
