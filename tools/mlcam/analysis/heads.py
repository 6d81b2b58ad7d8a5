"""Which postprocessor suits a model, judged from its file alone.

A postprocessor is a row of `HEADS`: its name, the kind of result that it gives, and a rule that
says how well a model's outputs fit it.
"""

import importlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

from host_sim import metadata
from ml.model.edges import infer_layout
from ml.tflite import Graph

Shape = tuple[int, ...]

_CARRIERS = ("QUANTIZE", "DEQUANTIZE", "RESHAPE", "SQUEEZE", "EXPAND_DIMS", "TRANSPOSE")
_GIVE_LOGITS = ("FULLY_CONNECTED", "CONV_2D", "BATCH_MATMUL", "ADD", "LOG_SOFTMAX")
_POOLS = ("MEAN", "AVERAGE_POOL_2D", "MAX_POOL_2D", "REDUCE_MAX")
_GIVE_PROBABILITIES = ("SOFTMAX", "LOGISTIC")
_BOX = 4
_POINT = 3  # x, y, and a score or a depth
_JOINTS = 17  # of COCO's skeleton
_HAND_POINTS = 21
_YOLO_STRIDES = (8, 16, 32)
_YOLO_ANCHORS = 3  # to a cell, from version 3 to version 7
_YOLO_V2_ANCHORS = 5
_END_TO_END_RECORD = _BOX + 2  # corners, a score and a class
_ROUND_COUNT = 10
_MOST_END_TO_END = 1000
_FOMO_STRIDE = 8
_MOST_MASK_CLASSES = 256


class Kind(StrEnum):
    """What a postprocessor's result holds. A box may come with keypoints."""

    CLASSES = "classes"
    BOXES = "boxes"
    CENTRES = "centres"
    MASK = "mask"
    RAW = "raw"


class Fit(IntEnum):
    """How well a model's outputs fit a postprocessor."""

    NO = 0
    POSSIBLE = 1
    SURE = 2


@dataclass(frozen=True)
class Grid:
    """An output with a record for each cell of the picture."""

    cells: int
    channels: int
    stride: float  # pixels of the input to a cell


@dataclass(frozen=True)
class Outputs:
    """What a file tells of its outputs. `width` and `height` are 0 unless it takes a picture."""

    shapes: tuple[Shape, ...]
    last_operator: str = ""  # of the first output, and past those that only carry values
    width: int = 0
    height: int = 0
    channels_first: bool = False
    label_count: int = 0
    settings: Mapping[str, Any] = field(default_factory=dict)  # Ultralytics' metadata

    @classmethod
    def of(cls, graph: Graph, label_count: int) -> "Outputs":
        """Those of a graph."""
        shape = graph.tensors[graph.inputs[0]].shape if graph.inputs else ()
        layout = infer_layout(shape)
        sides = shape[2:] if layout == "NCHW" else shape[1:3]
        height, width = sides if layout else (0, 0)
        shapes = tuple(graph.tensors[index].shape for index in graph.outputs)
        last, settings = _last_operator(graph), _settings(graph)
        return cls(shapes, last, width, height, layout == "NCHW", label_count, settings)

    @property
    def sizes(self) -> list[int]:
        """The count of values in each."""
        return [math.prod(shape) for shape in self.shapes]

    @property
    def cells(self) -> int:
        """Of a YOLO's three grids together."""
        return sum(math.ceil(self.width / s) * math.ceil(self.height / s) for s in _YOLO_STRIDES)

    @property
    def table(self) -> Shape:
        """The two sides of the only output, if it is a table about a picture."""
        only = self.shapes[0] if len(self.shapes) == 1 and self.width else ()
        return only[1:] if len(only) == 3 and only[0] == 1 and min(only[1:]) > _BOX else ()

    @property
    def grids(self) -> list[Grid]:
        """The outputs as grids, if they all are."""
        grids = [grid for shape in self.shapes if (grid := self._grid(shape))]
        return grids if len(grids) == len(self.shapes) else []

    @property
    def only_grid(self) -> Grid | None:
        """The only output, if it is a grid."""
        return self.grids[0] if len(self.grids) == 1 else None

    @property
    def score_count(self) -> int:
        """The length of the row of scores that `Classify` would take, or 0."""
        rows = [size for size, shape in zip(self.sizes, self.shapes) if size in shape]
        if len(self.shapes) > 1:
            rows = [size for size in rows if size == self.label_count]
        return rows[0] if len(rows) == 1 else 0

    @property
    def gives_logits(self) -> bool:
        """Whether the model ends before its softmax or sigmoid."""
        return self.last_operator in _GIVE_LOGITS + _POOLS

    def record_length(self, count: int) -> int:
        """Of the only table, whichever way round it lies, if it has so many records; else 0."""
        return math.prod(self.table) // count if count in self.table else 0

    def _grid(self, shape: Shape) -> Grid | None:
        if len(shape) != 4 or shape[0] != 1:
            return None
        readings = [shape[1:], (*shape[2:], shape[1])]
        for rows, columns, channels in readings[:: -1 if self.channels_first else 1]:
            if self.width and rows * columns > 1 and rows * self.width == columns * self.height:
                return Grid(rows * columns, channels, self.width / columns)
        return None


@dataclass(frozen=True)
class Head:
    """One postprocessor."""

    name: str  # within ml.postprocessing
    kind: Kind
    fit: Callable[[Outputs], Fit]
    labels: tuple[str, ...] = ()  # what it finds, where that is always the same
    keywords: Callable[[Outputs], dict[str, Any]] = lambda outputs: {}  # that this model needs
    required: tuple[str, ...] = ()  # the keywords that only the user can give

    @property
    def short_name(self) -> str:
        """The class's own name."""
        return self.name.rpartition(".")[2]

    @property
    def postprocessor(self) -> Any:
        """The class."""
        module = f"ml.postprocessing.{self.name}".rpartition(".")[0]
        return getattr(importlib.import_module(module), self.short_name)

    def written(self, keywords: Mapping[str, Any]) -> str:
        """As a script would construct it."""
        shown = {**dict.fromkeys(self.required, "..."), **keywords}
        return f"{self.name}({', '.join(f'{key}={value}' for key, value in shown.items())})"


def suitable(outputs: Outputs) -> list[Head]:
    """Those that fit best: one if the file leaves no doubt, and none if none fits."""
    fits = [head.fit(outputs) for head in HEADS]
    return [head for head, fit in zip(HEADS, fits) if fit == max(fits) != Fit.NO]


def named(name: str) -> Head | None:
    """The postprocessor of that name, in any case, with or without its module."""
    wanted = name.removesuffix("()").rpartition(".")[2].casefold()
    return next((head for head in HEADS if head.short_name.casefold() == wanted), None)


def _settings(graph: Graph) -> Mapping[str, Any]:
    try:
        return metadata.read(graph).settings
    except metadata.Damaged:  # whoever reads the labels says so
        return {}


def _last_operator(graph: Graph) -> str:
    tensors = graph.outputs[:1]
    for operator in reversed(graph.operators):
        if tensors and tensors[0] in operator.outputs:
            if operator.name not in _CARRIERS:
                return operator.name
            tensors = operator.inputs[:1]
    return ""


def _fit(*, sure: object = False, possible: object = False) -> Fit:
    return Fit.SURE if sure else Fit.POSSIBLE if possible else Fit.NO


def _classifier(outputs: Outputs) -> Fit:
    if outputs.score_count == 1:  # else it is a measurement
        return _fit(sure=outputs.last_operator == "LOGISTIC" or outputs.label_count == 2)
    is_embedding = outputs.last_operator == "L2_NORMALIZATION"
    is_told = outputs.label_count or outputs.last_operator == "SOFTMAX"
    return _fit(possible=outputs.score_count and not is_embedding and (is_told or outputs.width))


def _softmax(outputs: Outputs) -> dict[str, Any]:
    return {"softmax": True} if outputs.gives_logits else {}


def _fomo(outputs: Outputs) -> Fit:
    grid = outputs.only_grid
    if not grid or grid.channels < 2 or outputs.last_operator not in _GIVE_PROBABILITIES:
        return Fit.NO
    is_usual = grid.stride == _FOMO_STRIDE and outputs.last_operator == "SOFTMAX"
    return _fit(sure=is_usual, possible=grid.stride > 1)


def _yolo_v2(outputs: Outputs) -> Fit:
    """YoloLC has the same output and other anchors, so neither is ever sure."""
    grid = outputs.only_grid
    if not grid or grid.stride < _YOLO_STRIDES[0] or outputs.last_operator == "SOFTMAX":
        return Fit.NO
    length, rest = divmod(grid.channels, _YOLO_V2_ANCHORS)
    return _fit(possible=length > _BOX + 1 and not rest)


def _yolo_v3(outputs: Outputs) -> Fit:
    grids = outputs.grids
    if len({grid.cells for grid in grids}) < 2 or len({grid.channels for grid in grids}) > 1:
        return Fit.NO
    length, rest = divmod(grids[0].channels, _YOLO_ANCHORS)
    return _fit(sure=length > _BOX + 1 and not rest)


def _has_own_grids(outputs: Outputs) -> bool:
    """Whether a table's length is that of no usual YOLO, as with a fourth grid."""
    usual = (outputs.cells, _YOLO_ANCHORS * outputs.cells)
    is_long = max(outputs.table, default=0) > outputs.cells / _YOLO_STRIDES[0]
    return is_long and not any(count in outputs.table for count in usual)


def _yolo_v5(outputs: Outputs) -> Fit:
    if _yolo_end_to_end(outputs) == Fit.SURE:
        return Fit.NO
    return _fit(
        sure=outputs.record_length(_YOLO_ANCHORS * outputs.cells) > _BOX + 1,
        possible=_has_own_grids(outputs) and outputs.table[0] > outputs.table[1] > _BOX + 1,
    )


def _yolo_v8(outputs: Outputs) -> Fit:
    if _yolo_pose(outputs) == Fit.SURE or outputs.settings.get("task", "detect") != "detect":
        return Fit.NO
    length = outputs.record_length(outputs.cells)
    sides = [sorted(shape) for shape in outputs.shapes if outputs.cells in shape[1:]]
    are_apart = [len(shape) for shape in sides] == [3, 3] and [1, _BOX, outputs.cells] in sides
    return _fit(
        sure=length == _BOX + outputs.label_count > _BOX
        or (are_apart and len(outputs.shapes) == 2),
        possible=length or (_has_own_grids(outputs) and outputs.table[0] < outputs.table[1]),
    )


def _yolo_pose(outputs: Outputs) -> Fit:
    """With no labels, COCO's one class and 17 joints are likelier than 52 classes."""
    past_classes = outputs.record_length(outputs.cells) - _BOX - (outputs.label_count or 1)
    if task := outputs.settings.get("task"):
        return _fit(sure=task == "pose" and past_classes > 0)
    has_points = past_classes > 0 and past_classes % _POINT == 0
    return _fit(sure=past_classes == _POINT * _JOINTS, possible=outputs.label_count and has_points)


def _yolo_end_to_end(outputs: Outputs) -> Fit:
    """Its count of records is a round number that somebody chose, and not that of any grids."""
    count, length = outputs.table or (0, 0)
    if length != _END_TO_END_RECORD or outputs.settings.get("task", "detect") != "detect":
        return Fit.NO
    is_free = count not in (outputs.cells, _YOLO_ANCHORS * outputs.cells)
    is_round = count % _ROUND_COUNT == 0 and count <= _MOST_END_TO_END
    return _fit(sure=outputs.settings.get("end2end") or (is_free and is_round), possible=is_free)


def _keypoints(outputs: Outputs) -> dict[str, Any]:
    past_classes = min(outputs.table, default=0) - _BOX - (outputs.label_count or 1)
    count, rest = divmod(past_classes, _POINT)
    return {} if rest or count < 1 or count == _JOINTS else {"keypoints": count}


def _ssd(outputs: Outputs) -> Fit:
    count, first, second, boxes = (
        sorted(outputs.shapes, key=len) if len(outputs.shapes) == 4 else [()] * 4
    )
    has_shapes = count == (1,) and first == second and boxes == (*first, _BOX)
    # A converter leaves the shapes of that operator's outputs out of the file.
    return _fit(sure=has_shapes or outputs.last_operator == "TFLite_Detection_PostProcess")


def _segment(outputs: Outputs) -> Fit:
    if outputs.shapes == ((1, outputs.height, outputs.width),):
        return Fit.SURE
    grid = outputs.only_grid
    if not grid or grid.channels > _MOST_MASK_CLASSES:
        return Fit.NO
    return _fit(sure=grid.stride <= 1, possible=grid.stride < _FOMO_STRIDE)


def _blaze(anchors: int, points: int) -> Callable[[Outputs], Fit]:
    def fit(outputs: Outputs) -> Fit:
        counts = [
            sum(math.prod(shape[:-1]) for shape in outputs.shapes if shape[-1:] == (length,))
            for length in (1, _BOX + 2 * points)
        ]
        return _fit(sure=counts == [anchors, anchors])

    return fit


def _face_landmarks(outputs: Outputs) -> Fit:
    meshes = [
        shape for shape in outputs.shapes if shape[:-1] == (1, 1, 1) and shape[-1] % _POINT == 0
    ]
    return _fit(sure=len(meshes) == 1 and 1 in outputs.sizes)


def _hand_landmarks(outputs: Outputs) -> Fit:
    return _fit(sure=_POINT * _HAND_POINTS in outputs.sizes and outputs.sizes.count(1) == 2)


def _movenet(outputs: Outputs) -> Fit:
    grid = outputs.only_grid
    has_maps = grid and grid.channels == _JOINTS and outputs.last_operator != "SOFTMAX"
    return _fit(sure=(1, 1, _JOINTS, _POINT) in outputs.shapes or has_maps)


HEADS: Sequence[Head] = (
    Head("Classify", Kind.CLASSES, _classifier, keywords=_softmax),
    Head("edgeimpulse.Fomo", Kind.CENTRES, _fomo),
    Head("darknet.YoloV2", Kind.BOXES, _yolo_v2),
    Head("darknet.YoloLC", Kind.BOXES, _yolo_v2),
    Head("darknet.YoloV3", Kind.BOXES, _yolo_v3, required=("anchors",)),
    Head("ultralytics.YoloV5", Kind.BOXES, _yolo_v5),
    Head("ultralytics.YoloV8", Kind.BOXES, _yolo_v8),
    Head("ultralytics.YoloPose", Kind.BOXES, _yolo_pose, keywords=_keypoints),
    Head("ultralytics.YoloEndToEnd", Kind.BOXES, _yolo_end_to_end),
    Head("SSD", Kind.BOXES, _ssd),
    Head("Segment", Kind.MASK, _segment),
    Head("mediapipe.BlazeFace", Kind.BOXES, _blaze(anchors=896, points=6), ("face",)),
    Head("mediapipe.BlazePalm", Kind.BOXES, _blaze(anchors=2016, points=7), ("palm",)),
    Head("mediapipe.FaceLandmarks", Kind.BOXES, _face_landmarks, ("face",)),
    Head("mediapipe.HandLandmarks", Kind.BOXES, _hand_landmarks, ("left hand", "right hand")),
    Head("mediapipe.MoveNet", Kind.BOXES, _movenet, ("person",)),
)
