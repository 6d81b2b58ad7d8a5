"""Turns a graph into steps. Each operator's function, in `ops`, proves its operands first."""

import struct

from ml._platform import const
from ml.engine.format import ARENA, FILE, PROGRAM, SPARE
from ml.planner import factors
from ml.planner.checks import checked_size, refuse, require
from ml.planner.kinds.engine import FILL, RAMP, Axis
from ml.planner.operators import function_for
from ml.planner.steps import MAX_ARENA_BYTES, Buffer, Step
from ml.tflite import BOOL, FLOAT32, Graph, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ml.tflite import Operator
    from ml.tflite.refusal import Refusal

TABLE_BYTES = const(256)
MAX_KNOWN = const(64)  # integers in a tensor that is worked out at load
_MANY = const(2)  # readers are counted no further
_MAX_STEPS = const(65536)
_MAX_WORK_BITS = const(34)


class Lowering:
    """The steps so far, and what is known of each tensor.

    A padded or looked-up tensor is only `deferred`, since whatever reads it may do without it.
    """

    def __init__(self, graph: Graph, stream: bool) -> None:
        self.graph = graph
        self.stream = stream
        self.steps: list[Step] = []
        self.setup: list[Step] = []  # these make the tables, once
        self.resets: list[Step] = []  # these give the states their first values
        self.tables: list[Buffer] = []
        self.states: list[Buffer] = []
        self.work = self._table_bytes = 0
        self.widest = 0  # the most bytes that a layer so far has read and written
        self.index = -1  # of the operator that is being lowered
        self.operator: Operator = None  # type: ignore[assignment]
        self.deferred: dict[TensorInfo, Any] = {}
        self.shared: dict[object, Any] = {}  # what an operator leaves for others of its family
        self.last_passes: list[Callable[[], None]] = []  # over all the steps
        self._buffers: dict[TensorInfo, Buffer] = {}
        self._limits: dict[TensorInfo, list[int]] = {}  # which a later activation may narrow
        self._ramp: Buffer | None = None
        self._readers = bytearray(len(graph.tensors))
        for indices in [each.inputs for each in graph.operators] + [graph.outputs]:
            for index in indices:
                if index >= 0 and self._readers[index] < _MANY:
                    self._readers[index] += 1

    def lower(self, problems: "list[Refusal] | None" = None, consume: bool = False) -> None:
        """`problems` collects refusals, else they are raised. `consume` empties the graph."""
        graph = self.graph
        self.input_tensors = [graph.tensors[index] for index in graph.inputs]
        self.output_tensors = [graph.tensors[index] for index in graph.outputs]
        self.inputs = [self.write(tensor) for tensor in self.input_tensors]
        for index, operator in enumerate(graph.operators):
            self.index, self.operator = index, operator
            try:
                self._usual_function()(self)
            except ValueError as error:
                from ml.tflite.refusal import blame

                problem = blame(error, index, operator.name)
                if problems is None:
                    raise problem
                results = [graph.tensors[each] for each in operator.outputs]
                # After a refusal, the shapes that the file leaves open are unknown.
                is_unsure = problems and any(tensor.is_open for tensor in results)
                if not (is_unsure and problem.kind == "operands"):
                    problems.append(problem)
                for tensor in results:
                    # So that those who read it go unblamed.
                    self._buffers[tensor] = Buffer(tensor.nbytes, tensor.dtype)
            if consume:
                graph.operators[index] = None  # type: ignore[call-overload]
        self.outputs = [self.read(tensor) for tensor in self.output_tensors]
        for position, buffer in enumerate(self.outputs):
            if buffer.file_at or buffer.known:
                from ml.planner.walk import copy_of

                self.outputs[position] = copy_of(self, buffer)
        while self.last_passes:
            self.last_passes.pop()()
        for known in (self._buffers, self.deferred, self._limits, self.shared):
            known.clear()
        if consume:
            graph.tensors.clear()

    def apply(
        self, graph: Graph, operator: "Operator", function: "Callable[[Lowering], None] | None"
    ) -> None:
        """Lower an operator of another graph as part of this one, by default in the usual way."""
        outer = self.graph, self.operator, self._limits
        self.graph, self.operator, self._limits = graph, operator, {}
        try:
            (function or self._usual_function())(self)
        finally:
            self.graph, self.operator, self._limits = outer

    def operands(
        self, inputs: int, optional: int = 0, options: int = 0, outputs: int = 1
    ) -> "list[Any]":
        """The operator's inputs, with None for an absent optional one, and then its outputs."""
        operator, tensors = self.operator, self.graph.tensors
        given = operator.inputs
        if not inputs <= len(given) <= inputs + optional or -1 in given[:inputs]:
            raise ValueError("it has the wrong number of inputs")
        require(len(operator.outputs) == outputs, "it has the wrong number of outputs")
        if options and operator.options:
            require(operator.options_type == options, "its options are another operator's")
        given += (-1,) * (inputs + optional - len(given)) + operator.outputs
        return [tensors[index] if index >= 0 else None for index in given]

    def option(self, field: int, letter: str = "i", default: int = 0) -> int:
        return self.operator.option(field, letter, default)

    def activation(self, y: TensorInfo, field: int) -> "list[int]":
        """The limits that the fused activation in this field of the options puts on `y`.

        Those of floats are whole numbers too, as for a scale of 1, and a byte's ends mean none.
        """
        scale = (factors.ONE, 0) if y.type == FLOAT32 else (y.scale_bits, y.zero_point)
        self._limits[y] = factors.limits(self.option(field, "b"), *scale)
        return self._limits[y]

    def narrow(self, x: TensorInfo, y: TensorInfo, low: int, high: int) -> bool:
        """Try to have the step that makes `x`, the first input, make `y` within these limits."""
        limits = self._limits.get(x)
        if not limits or self._readers[self.operator.inputs[0]] == _MANY:
            return False
        limits[:] = [min(max(limit, low), high) for limit in limits]
        self.alias(y, x)
        self._limits[y] = limits
        return True

    def alias(self, y: TensorInfo, x: TensorInfo) -> None:
        """Let `y` be the very bytes of `x`."""
        self.bind(y, self.read(x))

    def bind(self, y: TensorInfo, buffer: Buffer) -> None:
        self._buffers[y] = buffer

    def knows(self, tensor: TensorInfo) -> bool:
        """Whether it is a short list of integers that is constant, or follows from shapes."""
        buffer = self._buffers.get(tensor)
        is_known = tensor.data_at or not tensor.size or (buffer and buffer.known)
        return bool(is_known) and _is_list(tensor)

    def integers(self, tensor: TensorInfo) -> "tuple[int, ...]":
        """A short list that must be known now, such as a shape or some axes."""
        known = self.knows(tensor)
        require(known, "its shape, axes or sizes must be a short list of constant integers")
        if tensor.data_at:
            return self.graph.values(tensor)
        data = tensor.size and self._buffers[tensor].known
        return struct.unpack("<%d%s" % (tensor.size, tensor.dtype), data or b"")

    def integer(self, tensor: TensorInfo) -> int:
        require(tensor.size == 1, "it needs one number as its axis or size")
        return self.integers(tensor)[0]

    def read(self, tensor: TensorInfo) -> Buffer:
        """The buffer that holds a tensor, which is made now if it was deferred."""
        if tensor.data_at and not tensor.variable:
            require(not tensor.sparse, "sparse tensors are not supported")
            return self.constant(tensor.data_at, checked_size(tensor), tensor.dtype)
        if tensor in self.deferred:
            deferred, index = self.deferred.pop(tensor), self.index
            self.index = deferred.operator
            deferred.make(self, tensor)
            self.index = index
        if tensor not in self._buffers:
            require(
                tensor.variable and tensor.dtype != "?", "it needs a tensor that no step computes"
            )
            self.bind(tensor, self.state(tensor))
        return self._buffers[tensor]

    def origin(self, tensor: TensorInfo) -> "Buffer | None":
        """The buffer whose bytes decide the tensor's one by one, if there is one yet."""
        deferred = self.deferred.get(tensor)
        return deferred.source if deferred and not deferred.pads else self._buffers.get(tensor)

    def zero_pads(self, tensor: TensorInfo) -> "tuple[int, ...]":
        """If the tensor is another with zeros around it, and not made yet, how many of them."""
        deferred = self.deferred.get(tensor)
        return deferred.pads if deferred and deferred.zeros else ()

    def write(self, tensor: TensorInfo, *sources: Buffer) -> Buffer:
        """If it is a short list, to be copied from known `sources`, that will be done at load."""
        buffer = self._buffers[tensor] = Buffer(checked_size(tensor), tensor.dtype)
        if sources and _is_list(tensor) and all(each.known or each.file_at for each in sources):
            buffer.known = bytearray(buffer.nbytes)
        return buffer

    def constant(self, at: int, nbytes: int, dtype: str) -> Buffer:
        buffer = Buffer(nbytes, dtype, ARENA if self.stream else FILE)
        buffer.offset = buffer.file_at = at
        return buffer

    def state(self, tensor: TensorInfo) -> Buffer:
        """A buffer for such a tensor that outlasts a run. A reset fills it with zeros."""
        buffer = Buffer(checked_size(tensor), tensor.dtype)
        buffer.is_state = True
        self.states.append(buffer)
        zero = tensor.zero_point & 0xFF if buffer.itemsize == 1 else 0
        axes = [Axis(buffer.nbytes, 1, 0, 0)]
        self.resets.append(Step(FILL, y=buffer, value=zero, itemsize=1, rank=1, axes=axes))
        return buffer

    def table(self, nbytes: int, file_at: int = 0, memory: int = PROGRAM) -> Buffer:
        self._table_bytes += nbytes
        require(self._table_bytes <= MAX_ARENA_BYTES, "the tables pass the limit of 64 MiB")
        table = Buffer(nbytes, memory=memory)
        table.file_at = file_at
        self.tables.append(table)
        return table

    def ramp(self) -> Buffer:
        """The table in which each byte stands for itself."""
        if not self._ramp:
            self._ramp = self.table(TABLE_BYTES, 0, SPARE)
            self.setup.append(Step(RAMP, y=self._ramp))
        return self._ramp

    def emit(self, step: Step, work: int) -> Step:
        """`work` counts its multiply-adds, or the elements that it goes over."""
        for buffer, _, _ in step.operands:
            if buffer.known and buffer.memory == ARENA:
                from ml.planner.ops.shapes import store

                store(self, buffer, buffer.known)
        step.operator, step.work = self.index, work
        self.steps.append(step)
        self.work += work
        require(len(self.steps) <= _MAX_STEPS, "the model passes the limit of 65536 steps")
        require(not self.work >> _MAX_WORK_BITS, "the model passes the limit of 2**34 operations")
        return step

    def _usual_function(self) -> "Callable[[Lowering], None]":
        operator, tensors = self.operator, self.graph.tensors
        types = [tensors[index].type for index in operator.inputs if index >= 0]
        function = function_for(operator.custom or operator.code, types)
        return function or refuse("operator", "the mlcam engine does not have this operator")


def _is_list(tensor: TensorInfo) -> bool:
    return (tensor.dtype in "iq" or tensor.type == BOOL) and tensor.size <= MAX_KNOWN
