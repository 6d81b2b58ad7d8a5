"""The firmware's built-in `uml` module, with the camera's memory, refusals and quirks.

In a session it keeps the board's limits and uses ulab's arrays; with none, NumPy's and host paths.
"""

import warnings
from typing import Any

import numpy as np

from host_sim.boards import refusals
from host_sim.builtin import Sealed, ulab
from host_sim.emulator.context import current
from host_sim.runtimes import open_runtime
from ml import tflite
from ml.model.own_engine import describe
from ml.model.summary import summary
from ml.openmv.support import LOAD, RUN, WRONG, Problem, assess
from ml.source import Source
from ml.tflite import sniff

__all__ = ["Model"]

_FAILED = "Failed to allocate tensors"
_NEEDS_NPU = (
    "%s is compiled for the board's NPU, which no PC can run; "
    "give the emulator the file from before it was compiled"
)
_ROM_ADDRESS, _RAM_ADDRESS = 0x60C00040, 0x20018900  # those of the recorded firmware
_FAULT_BYTES = 6 * 1024  # with less than this to spare, the firmware was seen to hard-fault
_REQUIRED: Any = object()


class ml_model(metaclass=Sealed):
    """A loaded model. It has no labels, and takes no images."""

    __slots__ = ("__weakref__", "_facts", "_fails", "_in_rom", "_leases", "_runtime", "_session")

    def __init__(self, path: str = _REQUIRED, postprocess: Any = _REQUIRED) -> None:
        if postprocess is _REQUIRED or path is _REQUIRED:
            raise TypeError(
                f"'{'postprocess' if postprocess is _REQUIRED else 'path'}' argument required"
            )
        session = self._session = current()
        path = path.decode() if isinstance(path, bytes) else path
        with (session.files.open if session else open)(path, "rb") as file:
            data = file.read(tflite.MAX_FILE_BYTES + 1)
        graph = self._read(data, path)
        problems, arena = assess(graph, refusals.ethos_u(session.board) if session else "")
        if not arena or any(p.when == LOAD and p.kind != "edge-type" for p in problems):
            raise ValueError(_FAILED)
        if any(operator.custom == "ethos-u" for operator in graph.operators):
            raise ValueError(_NEEDS_NPU % path)
        self._in_rom = bool(session and session.files.is_rom(path))
        self._leases = self._take_memory(path, len(data), arena.ram)
        try:
            self._facts: dict[str, Any] = _properties(graph)
            self._facts.update(ram=arena.ram, postprocess=postprocess)
            self._fails = any(p.when == RUN and p.kind != "shape" for p in problems)
            self._runtime = _Unrunnable(graph) if self._fails else self._open(data)
        except BaseException:
            self._leases = []  # at once, though a traceback may keep this object
            raise
        self._warn_of(problems, path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._facts:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return self._facts[name]

    def __dir__(self) -> list[str]:
        return [*self._facts, "predict", *getattr(self, "__dict__", ())]

    def __repr__(self) -> str:
        copied = 0 if self._in_rom else -(-self.len // 16) * 16
        return summary(self, _ROM_ADDRESS if self._in_rom else _RAM_ADDRESS, _RAM_ADDRESS + copied)

    def predict(self, inputs: list[Any], /, *, callback: Any = None) -> Any:
        """Run the model on a list with one array or callable per input."""
        if not isinstance(inputs, list):
            raise ValueError("Unsupported input type. Expected a list")
        for index, buffer in enumerate(self._runtime.inputs):
            self._fill(index, buffer, inputs[index] if index < len(inputs) else None)
        try:
            self._runtime.invoke()
        except ValueError as error:
            raise ValueError("Invoke failed" + ("" if self._fails else f": {error}")) from None

        finish = callback or self._facts["postprocess"]
        outputs = []
        for index, output in enumerate(self._runtime.outputs):
            if not output.ndim:
                raise ValueError("Unexpected tensor shape")
            if output.ndim > 4:
                raise ValueError("Output shape has too many dimensions")
            if finish and self._session:
                self._session.loans.lend(self, output, f"a model's raw output {index}")
            output = output.view() if finish else self._dequantize(index, output)
            outputs.append(ulab.wrap(output) if self._session else output)
        return finish(self, inputs, outputs) if finish else outputs

    def _read(self, data: bytes, path: str) -> tflite.Graph:
        """Where the firmware would crash on a damaged file, this says what is wrong with it."""
        source = Source.of(data, path)
        if self._session and refusals.loads_only_networks(self._session.board):
            if tflite.is_tflite(source):
                raise RuntimeError("Failed to load network")
            if not sniff.recognise(source):
                raise ValueError(_NEEDS_NPU % path)
        try:
            return tflite.read(source)
        except ValueError as error:
            raise ValueError(f"Unsupported model schema: {error}") from None

    def _take_memory(self, path: str, file_bytes: int, ram: int) -> list[object]:
        if not self._session:
            return []
        heap = self._session.heap
        leases = [] if self._in_rom else [heap.lease(file_bytes, or_pool=True)]
        # The firmware plans in what is free at this moment, and collects no garbage first.
        spare = heap.largest_free - ram
        if spare >= _FAULT_BYTES:
            return [*leases, heap.lease(ram)]
        leases.clear()
        if spare >= 0:  # no script can catch this
            self._session.timeline.end(
                ValueError(
                    f"a camera would hard-fault here: {path} leaves only {spare} bytes of the "
                    "largest free block. Load it with mlcam's ml.Model, which keeps a margin"
                )
            )
        raise ValueError(_FAILED)

    def _open(self, data: bytes) -> Any:
        return open_runtime(data, self._session.runtime if self._session else None)

    def _warn_of(self, problems: list[Problem], path: str) -> None:
        warn = self._session.warn if self._session else warnings.warn
        for problem in problems:
            if problem.when == WRONG:
                warn(f"{path} will be wrong on a camera, with no error: {problem}")
        if self._session and (npu := self._session.board.npu):
            warn(
                f"{self._session.board.name} runs models compiled for its {npu.name}; the "
                "emulator runs the uncompiled file, so results and ram are approximate"
            )

    def _fill(self, index: int, buffer: bytearray, value: Any) -> None:
        shape, dtype = self.input_shape[index], self.input_dtype[index]
        if callable(value):
            with memoryview(buffer):  # so that it cannot be resized, as the camera's cannot
                value(buffer, shape, ord(dtype))
            return
        if not isinstance(value, ulab.ndarray if self._session else np.ndarray):
            raise ValueError("Unsupported input type")
        array = np.asarray(value)
        if array.shape != shape:
            raise ValueError("Input shape does not match the model input shape")
        values = _in_memory_order(array).astype(np.float32)
        if dtype != "f":
            values = _truncate(
                values, self.input_scale[index], self.input_zero_point[index], dtype
            )
        buffer[:] = values.tobytes()

    def _dequantize(self, index: int, raw: np.ndarray) -> np.ndarray:
        if self.output_dtype[index] == "f":
            return raw.copy()
        steps = raw.astype(np.float32) - np.float32(self.output_zero_point[index])
        return steps * np.float32(self.output_scale[index])


Model = ml_model


class _Unrunnable:
    """A model that the firmware loads, but of which an operator fails."""

    outputs = ()

    def __init__(self, graph: tflite.Graph) -> None:
        self.inputs = [bytearray(graph.tensors[index].nbytes) for index in graph.inputs]

    def invoke(self) -> None:
        raise ValueError


def _properties(graph: tflite.Graph) -> dict[str, Any]:
    for side, indices in (("input", graph.inputs), ("output", graph.outputs)):
        for tensor in (graph.tensors[index] for index in indices):
            if tensor.type not in tflite.FIRMWARE_EDGE_TYPES:
                raise ValueError(f"Unsupported {side} data type {tensor.type}")
    return describe(graph.source.size, *graph.edges())


def _in_memory_order(array: np.ndarray) -> np.ndarray:
    """The firmware ignores strides: it reads on from the array's first element."""
    if array.flags.c_contiguous or min(array.strides) <= 0:
        return array.reshape(-1)
    return np.lib.stride_tricks.as_strided(array, (array.size,), (array.itemsize,))


def _truncate(values: np.ndarray, scale: float, zero_point: int, dtype: str) -> np.ndarray:
    """Quantise as the firmware does: toward zero, to 32 bits, of which the low ones are kept."""
    with np.errstate(all="ignore"):
        fused = values.astype(float) * (np.float32(1) / np.float32(scale)) + zero_point
        steps = fused.astype(np.float32)  # a multiply-add that rounds once
    low, high = (0, 2**32 - 1) if dtype.isupper() else (-(2**31), 2**31 - 1)
    return np.nan_to_num(steps.astype(float)).clip(low, high).astype(np.int64).astype(dtype)
