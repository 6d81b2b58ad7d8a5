"""Turns a graph into steps. Each operator's function, in `ops`, proves its operands first."""

from ml._platform import const
from ml.engine import ARENA, FILE, PROGRAM
from ml.planner import factors
from ml.planner.steps import MAX_ARENA_BYTES, Buffer, Step
from ml.tflite import INT8, Graph, TensorInfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_STEPS = const(65536)
_MAX_WORK_BITS = const(34)

# An operator's number in the schema, and the module and function in `ops` that lower it.
OPERATORS = {
    0: "arithmetic.add",
    1: "windows.pool",
    2: "layout.concatenation",
    3: "windows.convolution",
    4: "windows.convolution",
    6: "conversion.dequantize",
    9: "dense.fully_connected",
    14: "activations.sigmoid",
    17: "windows.pool",
    18: "products.mul",
    19: "activations.relu",
    21: "activations.relu",
    22: "layout.reshape",
    23: "resize.resize",
    25: "reductions.softmax",
    28: "activations.sigmoid",
    34: "layout.pad",
    39: "slicing.transpose",
    40: "reductions.mean",
    41: "arithmetic.add",
    43: "layout.reshape",
    45: "slicing.strided_slice",
    49: "slicing.split",
    54: "products.prelu",
    55: "products.extreme",
    57: "products.extreme",
    60: "layout.pad",
    65: "slicing.plain_slice",
    67: "dense.transpose_conv",
    70: "layout.reshape",
    77: "shapes.shape",
    83: "shapes.pack",
    97: "resize.resize",
    98: "activations.leaky_relu",
    114: "conversion.quantize",
    117: "activations.hard_swish",
}
ABSENT = "the mlcam engine does not have this operator"


class Lowering:
    """The steps so far, and what is known of each tensor.

    A padded or looked-up tensor is only `deferred`, since whatever reads it may do without it.
    """

    def __init__(
        self, graph: Graph, stream: bool, problems: "list | None" = None, consume: bool = False
    ) -> None:
        """`problems` collects refusals, else they are raised. `consume` empties the graph."""
        self.graph = graph
        self.stream = stream
        self.steps: list[Step] = []
        self.setup: list[Step] = []  # these make the tables, once
        self.tables: list[Buffer] = []
        self.ramp: Any = None  # the table in which each byte stands for itself
        self.work = self._table_bytes = 0
        self.buffers: dict[TensorInfo, Buffer] = {}
        self.deferred: dict[TensorInfo, Any] = {}
        self.folded: dict[TensorInfo, tuple] = {}  # the elements of those worked out from shapes
        self.limits: dict[TensorInfo, list] = {}  # which a later activation may narrow
        self.readers = bytearray(len(graph.tensors))  # 2 stands for any more
        for indices in [each.inputs for each in graph.operators] + [graph.outputs]:
            for index in indices:
                if index >= 0 and self.readers[index] < 2:
                    self.readers[index] += 1

        self.index = -1
        self.inputs = [self.write(graph.tensors[index]) for index in graph.inputs]
        for self.index, self.operator in enumerate(graph.operators):
            try:
                function = function_for(self.operator.code)
                require(function, ABSENT)
                function(self)
            except ValueError as error:
                problem = "operator %d (%s): %s" % (self.index, self.operator.name, error)
                if problems is None:
                    raise ValueError(problem)
                problems.append(problem)
                for index in self.operator.outputs:  # so that those who read it go unblamed
                    self.buffers[graph.tensors[index]] = Buffer(graph.tensors[index].nbytes)
            if consume:
                graph.operators[self.index] = None  # type: ignore[call-overload]
        self.outputs = [self.read(graph.tensors[index]) for index in graph.outputs]
        for buffer in self.outputs:
            require(not buffer.file_at, "one of its outputs is a constant")
        for known in (self.buffers, self.deferred, self.folded, self.limits):
            known.clear()
        if consume:
            graph.tensors.clear()

    def operands(self, inputs: int, optional: int = 0, options: int = 0, outputs: int = 1) -> list:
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

    def activation(self, y: TensorInfo, field: int) -> list:
        """The limits that the fused activation in this field of the options puts on `y`."""
        self.limits[y] = factors.limits(self.option(field, "b"), y.scale_bits, y.zero_point)
        return self.limits[y]

    def integers(self, tensor: TensorInfo) -> tuple:
        """A short list that must be known now, such as a shape or some axes."""
        if tensor in self.folded:
            return self.folded[tensor]
        known = tensor.data_at and tensor.dtype in "iq" and tensor.size <= 16
        require(known, "its shape, axes or sizes must be a short list of constant integers")
        return self.graph.values(tensor)

    def read(self, tensor: TensorInfo) -> Buffer:
        """The buffer that holds a tensor, which is made now if it was deferred."""
        if tensor.data_at:
            require(not tensor.sparse, "sparse tensors are not supported")
            return self.constant(tensor.data_at, checked_size(tensor))
        if tensor in self.deferred:
            deferred, index = self.deferred.pop(tensor), self.index
            self.index = deferred.operator
            deferred.make(self, tensor)
            self.index = index
        require(tensor in self.buffers, "it needs a tensor that no step computes")
        return self.buffers[tensor]

    def origin(self, tensor: TensorInfo) -> "Any":
        """The buffer whose bytes decide the tensor's one by one, if there is one yet."""
        deferred = self.deferred.get(tensor)
        return deferred.source if deferred and not deferred.pads else self.buffers.get(tensor)

    def zero_pads(self, tensor: TensorInfo) -> tuple:
        """If the tensor is another with zeros around it, and not made yet, how many of them."""
        deferred = self.deferred.get(tensor)
        return deferred.pads if deferred and deferred.zeros else ()

    def write(self, tensor: TensorInfo) -> Buffer:
        self.buffers[tensor] = Buffer(checked_size(tensor))
        return self.buffers[tensor]

    def constant(self, at: int, nbytes: int) -> Buffer:
        buffer = Buffer(nbytes, ARENA if self.stream else FILE)
        buffer.offset = buffer.file_at = at
        return buffer

    def table(self, nbytes: int, file_at: int = 0, memory: int = PROGRAM) -> Buffer:
        self._table_bytes += nbytes
        require(self._table_bytes <= MAX_ARENA_BYTES, "the tables pass the limit of 64 MiB")
        table = Buffer(nbytes, memory)
        table.file_at = file_at
        self.tables.append(table)
        return table

    def emit(self, step: Step, work: int) -> Step:
        """`work` counts its multiply-adds, or the elements that it goes over."""
        step.operator = self.index
        self.steps.append(step)
        self.work += work
        require(len(self.steps) <= _MAX_STEPS, "the model passes the limit of 65536 steps")
        require(not self.work >> _MAX_WORK_BITS, "the model passes the limit of 2**34 operations")
        return step


def function_for(code: int) -> "Any":
    """What lowers an operator, or None. This imports its module."""
    if code not in OPERATORS:
        return None
    module, function = OPERATORS[code].split(".")
    return getattr(__import__("ml.planner.ops." + module, None, None, (function,)), function)


def require(condition: "Any", problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def checked_size(tensor: TensorInfo) -> int:
    nbytes = tensor.nbytes
    require(nbytes, "empty tensors are not supported")
    if nbytes > MAX_ARENA_BYTES:
        raise ValueError("a tensor has %d bytes, and the limit is 64 MiB" % nbytes)
    return nbytes


def typed(kind: int, *tensors: TensorInfo) -> None:
    for tensor in tensors:
        if tensor.type != kind:
            from ml.tflite.names import type_name

            raise ValueError(
                "it has %s where the mlcam engine needs %s; quantise the model fully to int8"
                % (type_name(tensor.type), type_name(kind))
            )
        checked_size(tensor)


def quantized(*tensors: TensorInfo) -> None:
    """Each is int8, with one scale and a zero point that it can hold."""
    typed(INT8, *tensors)
    for tensor in tensors:
        require(tensor.scale_count == 1 and tensor.scale_bits, "a tensor needs one scale above 0")
        require(-128 <= tensor.zero_point <= 127, "a zero point is out of range")


def shaped(tensor: TensorInfo, shape: "Any") -> None:
    if tensor.shape != tuple(shape):
        raise ValueError("it needs the shape %s, not %s" % (tuple(shape), tensor.shape))


def axis_of(tensor: TensorInfo, axis: int) -> int:
    rank = len(tensor.shape)
    require(-rank <= axis < rank, "an axis is out of range")
    return axis % rank
