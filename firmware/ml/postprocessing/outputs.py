"""A raw output as rows of records, searched while still quantised."""

import struct

from ml import _platform
from ml.exact import from_float
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Output:
    """One of a model's outputs. A record is a run along the last axis, unless rearranged."""

    def __init__(self, model: "Any", index: int, array: "Any") -> None:
        tensor: Any = _platform.tensor(array)
        self._tensor = tensor.contiguous()
        self._quantized = tensor.dtype != "f"
        self._scale = model.output_scale[index] if self._quantized else 1
        self._zero_point = model.output_zero_point[index] if self._quantized else 0
        self.shape = tensor.shape
        self.arrange(self.shape[-1] if self.shape else 1)

    def arrange(self, length: int, transposed: bool = False) -> None:
        """See records of `length` values, stored record by record or, if transposed, by field."""
        itemsize = self._tensor.itemsize
        self.length, self.count = length, self._tensor.size // max(length, 1)
        self._record_stride = itemsize if transposed else itemsize * length
        self._field_stride = itemsize * self.count if transposed else itemsize

    def above(self, threshold: float, first: int = 0, fields: int = 1, step: int = 1) -> "Any":
        """The records in which any of these fields is above the threshold."""
        limit = threshold / self._scale + self._zero_point if self._quantized else threshold
        return _platform.imaging().scan(self._fields(first, fields, step), limit, self._sign())

    def peak(self, field: int) -> int:
        """The first record in which this field is largest."""
        return _platform.imaging().peak(self._fields(field, 1, 1), self._sign())

    def value(self, record: int, field: int = 0) -> float:
        tensor = self._tensor
        at = tensor.offset + record * self._record_stride + field * self._field_stride
        raw = struct.unpack_from(tensor.dtype, tensor.buffer, at)[0]
        return (raw - self._zero_point) * self._scale if self._quantized else raw

    def values(self, record: int, first: int, count: int) -> list:
        return [self.value(record, field) for field in range(first, first + count)]

    def fixed_point(self, records: list) -> "Any":
        """The values of these records, in a flat array, in 65536ths."""
        scale = from_float(self._scale) if self._quantized else (1, 0)
        fields = self._fields(0, self.length, 1)
        return _platform.imaging().fixed_point(fields, records, scale, self._zero_point)

    def best(self, record: int, first: int, count: int) -> int:
        """Which of these fields of a record is largest, counted from `first`."""
        if count == 1:
            return 0
        tensor = self._tensor
        at = tensor.offset + record * self._record_stride + first * self._field_stride
        column = Tensor(tensor.buffer, (count, 1), tensor.dtype, (self._field_stride, 0), at)
        return _platform.imaging().peak(column, self._sign())

    def _fields(self, first: int, count: int, step: int) -> Tensor:
        tensor = self._tensor
        strides = (self._record_stride, step * self._field_stride)
        at = tensor.offset + first * self._field_stride
        return Tensor(tensor.buffer, (self.count, count), tensor.dtype, strides, at)

    def _sign(self) -> int:
        return 1 if self._scale > 0 else -1


def outputs_of(model: "Any", arrays: list) -> "list[Output]":
    return [Output(model, index, array) for index, array in enumerate(arrays)]


def wrong_model(postprocessor: "Any", model: "Any", outputs: "list[Output]") -> ValueError:
    return ValueError(
        "%s wants %s, and this model's outputs are %s, for an input of %s"
        % (
            type(postprocessor).__name__,
            postprocessor.WANTS,
            ", ".join([str(output.shape) for output in outputs]),
            model.input_shape[0],
        )
    )
