"""A raw output as rows of records, and what every postprocessor does with the wrong ones."""

import struct

from ml import _platform, native
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Array, Described


class Decoder:
    """A postprocessor that says what it `WANTS`, and names a better one for any other model."""

    WANTS = ""

    def __call__(self, model: "Described", inputs: "list[Any]", outputs: "list[Array]") -> "Any":
        """Hook: the result for a model's raw outputs."""
        result = self.run(model, inputs, outputs)
        if isinstance(result, str):
            raise self._refusal(result, model, inputs, outputs)
        return result

    def run(self, model: "Described", inputs: "list[Any]", outputs: "list[Array]") -> "Any":
        """The result; or for another model's head a str, of what is wrong beyond the shapes."""
        raise NotImplementedError

    def _refusal(self, objection: str, *arguments: "Any") -> ValueError:
        from ml.postprocessing import mismatch

        return ValueError(mismatch.explain(self, objection, *arguments))


class Output:
    """One of a model's outputs. A record is a run along the last axis, unless rearranged."""

    def __init__(self, array: "Array", scale: float = 1, zero_point: int = 0) -> None:
        tensor: Any = _platform.tensor(array)
        if tensor.dtype == "q":
            tensor = _platform.submodule("ml.model", "integers").as_floats(tensor)
        tensor = tensor.contiguous()
        tensor.check()
        self.buffer, self.offset, self.dtype = tensor.buffer, tensor.offset, tensor.dtype
        self.shape, self.size = tensor.shape, tensor.size
        self.scale, self.zero_point = scale, zero_point
        # The collector would take the plain address for a reference. See C's `Matrix`.
        address = native.address(self.buffer)
        self._place = address + self.offset + 1, hash(address), tensor.strides, array.dtype
        self.arrange(self.shape[-1] if self.shape else 1)

    def adopt(self, array: "Array") -> bool:
        """Hold this array, and say whether it lies just where and as the first one did."""
        self.buffer = _platform.buffer_of(array)
        return (
            self.buffer is not None
            and array.shape == self.shape
            and array.strides == self._place[2]
            and array.dtype == self._place[3]
            and getattr(array, "offset", 0) == self.offset
            and hash(native.address(self.buffer)) == self._place[1]
        )

    def arrange(self, length: int, transposed: bool = False) -> None:
        """See records of `length` values, stored record by record or, if transposed, by field."""
        self.length, self.count, self.transposed = length, self.size // max(length, 1), transposed
        itemsize = struct.calcsize(self.dtype)
        self._strides = (
            (itemsize, itemsize * self.count) if transposed else (itemsize * length, itemsize)
        )

    def columns(self, first: int = 0, count: int = 0, step: int = 1, factor: float = 1) -> bytes:
        """Some fields of every record, by default the rest, as C's `Matrix`, times a factor."""
        count = count or self.length - first
        if not 0 <= first <= first + (count - 1) * step < self.length or count < 1:
            raise IndexError("a record has only %d fields" % self.length)
        down, across = self._strides
        start = self._place[0] + first * across
        shape = ord(self.dtype), self.count, count, down, step * across
        return struct.pack("<Q6if", start, *shape, self.zero_point, self.scale * factor)

    def above(
        self, threshold: float, first: int = 0, fields: int = 1, step: int = 1
    ) -> "list[int]":
        """The records in which any of these fields is above the threshold."""
        from ml.native import scan

        return scan.rows_above(self.columns(first, fields, step), threshold) if self.size else []

    def value(self, record: int, field: int = 0) -> float:
        at = self.offset + record * self._strides[0] + field * self._strides[1]
        raw = struct.unpack_from(self.dtype, self.buffer, at)[0]
        return raw if self.dtype == "f" else (raw - self.zero_point) * self.scale

    def values(self, record: int, first: int, count: int) -> "list[float]":
        return [self.value(record, field) for field in range(first, first + count)]


def outputs_of(model: "Described", arrays: "Sequence[Array]") -> "list[Output]":
    outputs = [Output(array) for array in arrays]
    for index, output in enumerate(outputs):
        if output.dtype != "f":
            output.scale = model.output_scale[index]
            output.zero_point = model.output_zero_point[index]
    return outputs


def pairs(rows: "Array") -> Output:
    """An (N, 2) array of floats as it is, or any other rows of two numbers as a copy."""
    if _platform.tensor(rows) is None:
        data = b"".join([struct.pack("2f", *row) for row in rows])
        rows = Tensor(data, (len(rows), 2), "f")
    return Output(rows)
