"""LiteRT and tflite-micro behind one face: the inputs' bytes in, the outputs' bytes out."""

from typing import Any

import numpy as np

from host_sim.runtimes.rewrite import for_litert
from ml import tflite
from ml.openmv.support import forgets_state
from ml.source import Source

_FIRST_WITH_INT8_SUM = (2, 4)


class LiteRT:
    """The reference kernels of LiteRT, or of tflite-runtime, which is its former name.

    The default kernels are faster, but round in other ways, and end up to 148 steps away.
    """

    def __init__(self, data: bytes) -> None:
        try:
            from ai_edge_litert import __version__, interpreter
        except ImportError:
            try:
                from tflite_runtime import interpreter
            except ImportError:
                raise ImportError(
                    "it is not installed; run `pip install ai-edge-litert`"
                    " (on an Intel Mac it exists only for Python 3.11)"
                ) from None
            if not np.__version__.startswith("1."):
                raise ImportError(
                    'tflite-runtime needs NumPy 1; run `pip install "numpy<2"`'
                ) from None
        else:
            _check_sums(data, __version__)
        self._interpreter = interpreter.Interpreter(
            model_content=for_litert(data),
            experimental_op_resolver_type=interpreter.OpResolverType.BUILTIN_REF,
            num_threads=1,
        )
        self._interpreter.allocate_tensors()
        self._inputs = self._interpreter.get_input_details()
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]

    def invoke(self, inputs: list[bytearray]) -> list[bytes]:
        """Run one inference."""
        for details, data in zip(self._inputs, inputs):
            self._interpreter.set_tensor(details["index"], _array(data, details))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).tobytes() for index in self._outputs]


class TFLiteMicro:
    """TFLite Micro, built for the PC. `ram` is what the model takes on a camera."""

    def __init__(self, data: bytes, ram: int) -> None:
        from tflite_micro.python.tflite_micro import runtime

        self._data = data  # the interpreter only points at it
        graph = tflite.read(Source.of(data))
        self._outputs = range(len(graph.outputs))
        self._forgets = forgets_state(graph)
        # Its records are larger with 64-bit pointers, and it may unpack weights.
        arena_size = 4 * ram + 2 * len(data) + (1 << 20)
        self._interpreter = runtime.Interpreter.from_bytes(data, arena_size=arena_size)

    def invoke(self, inputs: list[bytearray]) -> list[bytes]:
        """Run one inference."""
        if self._forgets:
            self._interpreter.reset()
        for index, data in enumerate(inputs):
            details = self._interpreter.get_input_details(index)
            self._interpreter.set_input(_array(data, details), index)
        self._interpreter.invoke()
        return [self._interpreter.get_output(index).tobytes() for index in self._outputs]


def _check_sums(data: bytes, version: str) -> None:
    """Google's quantiser asks for LiteRT 2.3, whose reference SUM of int8 gives a constant."""
    if tuple(map(int, version.split(".")[:2])) < _FIRST_WITH_INT8_SUM:
        main = tflite.read(Source.of(data))
        for graph in (main, *main.others):
            for operator in graph.operators:
                if operator.name == "SUM" and graph.tensors[operator.inputs[0]].dtype == "b":
                    raise ValueError(
                        f"version {version} gets an int8 SUM wrong;"
                        ' run `pip install "ai-edge-litert>=2.4"`'
                    )


def _array(data: bytearray, details: dict[str, Any]) -> np.ndarray:
    return np.frombuffer(data, details["dtype"]).reshape(details["shape"])
