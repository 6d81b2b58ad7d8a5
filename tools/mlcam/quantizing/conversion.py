"""The steps from a float model and its samples to the bytes of an int8 model."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ml.tflite.names import operator_name
from mlcam.quantizing import floats, int8, ranges
from mlcam.quantizing.network import Network, Operator
from mlcam.quantizing.pixels import PictureInput
from mlcam.quantizing.samples import Samples, together


@dataclass(frozen=True)
class Conversion:
    """An int8 model, and how it differs from its original."""

    data: bytes
    pictures: Mapping[int, PictureInput]  # by the position of the input
    left_in_float: list[str]  # the names of operators that have no int8 form
    has_float_join: bool

    def adapted(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The real values that this model takes where the original took these."""
        return _adapted(self.pictures, inputs)


def convert(data: bytes, samples: Sequence[Samples], settings: Mapping[str, object]) -> Conversion:
    """Quantise a model, with `Samples` for each input. An exporter's `settings` are kept in it."""
    network = floats.simplified(data)
    pictures = {
        position: PictureInput(network, position, each.pixels)
        for position, each in enumerate(samples)
        if each.pixels
    }
    network.prune()
    calibration = (_adapted(pictures, inputs) for inputs in together(samples, "Calibrating"))
    seen = ranges.measure(network, calibration)
    for position, picture in pictures.items():
        seen[network.graph.inputs[position]] = ranges.Range(*picture.span)

    lacking, joins = int8.lacking_int8(network), ranges.crushing_joins(network, seen)
    names = sorted({_name(network, operator) for operator in lacking})
    ranges.share_scales(network, seen, lacking + joins)
    result = int8.quantized(network, seen, lacking + joins)
    return Conversion(_with_settings(result.pack(), settings), pictures, names, bool(joins))


def _adapted(
    pictures: Mapping[int, PictureInput], inputs: Sequence[np.ndarray]
) -> list[np.ndarray]:
    return [
        pictures[position].adapted(values) if position in pictures else values
        for position, values in enumerate(inputs)
    ]


def _name(network: Network, operator: Operator) -> str:
    custom = network.model.operatorCodes[operator.opcodeIndex].customCode
    return custom.decode(errors="replace") if custom else operator_name(network.kind(operator))


def _with_settings(model: bytes, settings: Mapping[str, object]) -> bytes:
    """Appended as Ultralytics does, since they say which postprocessor suits the model."""
    file = io.BytesIO(model)
    if settings:
        with zipfile.ZipFile(file, "a") as archive:
            text = json.dumps(settings, default=str, skipkeys=True)
            archive.writestr(zipfile.ZipInfo("metadata.json"), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()
