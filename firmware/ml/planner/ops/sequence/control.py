"""WHILE, as Keras makes it of a recurrent layer: a counted loop over a sequence.

Its body takes one item of the sequence at each turn, and may put one into another. The converter
writes that as a CONCATENATION of the slice before the item, the item, and the slice after it.
"""

from ml._platform import const
from ml.planner.checks import alike, refuse, require, shaped
from ml.planner.lowering import Lowering
from ml.planner.ops.sequence.counters import Counters
from ml.planner.ops.sequence.loop import Loop, along
from ml.planner.ops.sequence.scope import Scope, subgraph
from ml.planner.ops.shapes import fold
from ml.planner.walk import copy, copy_of, full_view
from ml.tflite import FLOAT32, Operator, TensorInfo, shapes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ml.planner.ops.sequence.loop import Part

_WHILE_OPTIONS = const(93)  # BuiltinOptions.WhileOptions
_CONDITION = const(0)  # WhileOptions.cond_subgraph_index
_BODY = const(1)  # WhileOptions.body_subgraph_index
_GATHER_OPTIONS = const(23)  # BuiltinOptions.GatherOptions
_GATHER_AXIS = const(0)  # GatherOptions.axis
_BATCH_AXES = const(1)  # GatherOptions.batch_dims
_STRIDED_OPTIONS = const(32)  # BuiltinOptions.StridedSliceOptions
_CONCATENATION_OPTIONS = const(10)  # BuiltinOptions.ConcatenationOptions
_JOINED_AXIS = const(0)  # ConcatenationOptions.axis

_CONCATENATION = const(2)  # BuiltinOperator.CONCATENATION
_GATHER = const(36)  # BuiltinOperator.GATHER
_STRIDED_SLICE = const(45)  # BuiltinOperator.STRIDED_SLICE
_SLICE = const(65)  # BuiltinOperator.SLICE
_DYNAMIC_UPDATE_SLICE = const(151)  # BuiltinOperator.DYNAMIC_UPDATE_SLICE
_RESOURCE = const(13)  # TensorType.RESOURCE

_ONLY_AROUND = "slices that move with the turns may only surround a new item"


def while_(lowering: Lowering) -> None:
    count = len(lowering.operator.inputs) or 1
    tensors = lowering.operands(count, options=_WHILE_OPTIONS, outputs=count)
    starts, results = tensors[:count], tensors[count:]
    condition, body = subgraph(lowering, _CONDITION), subgraph(lowering, _BODY)
    counts = len(condition.inputs), len(condition.outputs), len(body.inputs), len(body.outputs)
    require(counts == (count, 1, count, count), "its subgraphs do not suit its inputs")
    for start, result, tested, given in zip(starts, results, condition.inputs, body.inputs):
        for tensor in (result, condition.tensors[tested], body.tensors[given]):
            require(tensor.type == start.type, "a value changes its type")
            shaped(tensor, start.shape)

    first = {
        place: lowering.integers(x)
        for place, x in enumerate(starts)
        if x.dtype in "iq" and lowering.knows(x)
    }
    carried = []
    for place, (given, returned) in enumerate(zip(body.inputs, body.outputs)):
        if given == returned:
            body.tensors[given] = starts[place]
        elif place not in first:
            carried.append(place)
    counters = Counters(body, first)
    turns = Counters(condition, first, counters.second).turns()
    if turns:
        _Body(lowering, body, counters, starts, carried).lower(turns)
    for place, result in enumerate(results):
        inner = body.tensors[body.inputs[place]]
        if place in first:
            fold(lowering, result, counters.at(inner, turns))
        elif result.type != _RESOURCE:
            lowering.alias(result, inner if turns else starts[place])


class _Body:
    """Each value that is `carried` from turn to turn has a buffer, which is the body's input."""

    def __init__(
        self,
        lowering: Lowering,
        graph: Scope,
        counters: Counters,
        starts: "list[TensorInfo]",
        carried: "list[int]",
    ) -> None:
        self._lowering = lowering
        self._graph = graph
        self._counters = counters
        self._slices: dict[TensorInfo, tuple[TensorInfo, Part]] = {}  # those of changing size
        self._next: list[tuple[TensorInfo, TensorInfo]] = []  # each input, and what it becomes
        for place, index in enumerate(graph.inputs):
            x = graph.tensors[index]
            if place in carried:
                require(x.dtype != "?", "the type of a value is not supported")
                source = full_view(lowering.read(starts[place]), x.shape)
                copy(lowering, x.shape, full_view(lowering.write(x), x.shape), source)
                self._next.append((x, graph.tensors[graph.outputs[place]]))
            elif x is not starts[place]:
                self._fold(x)

    def lower(self, turns: int) -> None:
        lowering, graph = self._lowering, self._graph
        changing = {x for x, _ in self._next}
        repeated = []
        for operator in graph.operators:
            inputs = [graph.tensors[index] for index in operator.inputs if index >= 0]
            outputs = [graph.tensors[index] for index in operator.outputs]
            if self._counters.works_out(operator):
                for y in outputs:
                    self._fold(y)
            elif self._counters.drives(operator) or any(_may_change(x, changing) for x in inputs):
                changing.update(outputs)
                repeated.append(operator)
            else:  # once is enough, as for a QUANTIZE of the whole sequence
                graph.lower(lowering, operator)
        self._loop = Loop(lowering, turns)
        for operator in repeated:
            graph.lower(lowering, operator, self._function_for(operator))
        self._carry()
        self._loop.end()

    def _fold(self, tensor: TensorInfo) -> None:
        if not self._counters.moves(tensor):
            fold(self._lowering, tensor, self._counters.at(tensor, 0))

    def _function_for(self, operator: Operator) -> "Callable[[Lowering], None] | None":
        """One that knows of the turns, or None where the usual one will do."""
        if operator.code == _CONCATENATION:
            if any(self._graph.tensors[index] in self._slices for index in operator.inputs):
                return self._concatenation
        if not self._counters.drives(operator):
            return None
        return {
            _GATHER: self._gather,
            _SLICE: self._slice,
            _STRIDED_SLICE: self._strided_slice,
            _DYNAMIC_UPDATE_SLICE: self._dynamic_update_slice,
        }.get(operator.code, _refuse_counter)

    def _carry(self) -> None:
        lowering = self._lowering
        targets = [lowering.read(x) for x, _ in self._next]
        sources = []
        for (x, y), target in zip(self._next, targets):
            source = lowering.read(y)
            require(y.shape == x.shape and y.type == x.type, "a value changes its shape or type")
            # One that is another's old value must be saved before that is replaced.
            is_at_risk = source in targets and source is not target
            sources.append(copy_of(lowering, source) if is_at_risk else source)
        for (x, _), target, source in zip(self._next, targets, sources):
            if source is not target:
                copy(lowering, x.shape, full_view(target, x.shape), full_view(source, x.shape))

    def _ends(self, *tensors: TensorInfo) -> "list[list[tuple[int, ...]]]":
        """Their values at the first turn, and at the last."""
        return [
            [self._counters.at(x, turn) for x in tensors] for turn in (0, self._loop.turns - 1)
        ]

    def _gather(self, lowering: Lowering) -> None:
        x, index, y = lowering.operands(2, options=_GATHER_OPTIONS)
        require(index.size == 1 and not lowering.option(_BATCH_AXES), "it needs a single index")
        axis = shapes.axis_in(x.shape, lowering.option(_GATHER_AXIS))
        first, last = [values[0][0] for values in self._ends(index)]
        is_inside = min(first, last) >= 0 and max(first, last) < x.shape[axis]
        require(is_inside, "it reaches outside its input")
        shape = x.shape[:axis] + index.shape + x.shape[axis + 1 :]
        self._take(y, shape, x, along(x.shape, axis, first, last))

    def _slice(self, lowering: Lowering) -> None:
        x, begins, sizes, y = lowering.operands(3)
        first, last = [shapes.sliced(x.shape, *bounds) for bounds in self._ends(begins, sizes)]
        shape = [count for _, count, _ in first]
        self._slices[y] = x, (first, last)
        if 0 in shape or shape != [count for _, count, _ in last]:
            return
        self._take(y, shape, x, (first, last))

    def _strided_slice(self, lowering: Lowering) -> None:
        x, *bounds, y = lowering.operands(4, options=_STRIDED_OPTIONS)
        ends, operator = self._ends(*bounds), lowering.operator
        (first, shape), (last, _) = [shapes.strided(operator, x.shape, *each) for each in ends]
        # A bound that is clamped, or that passes from the end to the start, would not move evenly.
        (begins, _, strides), (last_begins, _, last_strides) = ends
        moves = [b - a for a, b in zip(begins, last_begins) if a != b]
        is_even = moves == [b[0] - a[0] for a, b in zip(first, last) if a != b]
        is_even = is_even and [span[1:] for span in first] == [span[1:] for span in last]
        require(is_even and strides == last_strides, "its bounds must move evenly")
        self._take(y, shape, x, (first, last))

    def _take(
        self, y: TensorInfo, shape: "tuple[int, ...] | list[int]", x: TensorInfo, part: "Part"
    ) -> None:
        shaped(y, shape)
        alike(x, y)
        self._loop.take(y, x, part)

    def _concatenation(self, lowering: Lowering) -> None:
        tensors = lowering.operands(len(lowering.operator.inputs), options=_CONCATENATION_OPTIONS)
        if len(tensors) != 4 or not (tensors[0] in self._slices and tensors[2] in self._slices):
            from ml.planner.ops.layout import concatenation

            return concatenation(lowering)
        head, item, tail, y = tensors
        require(head is not tail, _ONLY_AROUND)
        (x, before), (other, after) = self._slices.pop(head), self._slices.pop(tail)
        axis = shapes.axis_in(x.shape, lowering.option(_JOINED_AXIS))
        shapes.check_part(item.shape, x.shape, axis)
        first, last = [spans[axis][1] for spans in before]
        length = item.shape[axis]
        for start, head_spans, tail_spans in zip((first, last), before, after):
            end = start + length
            fits = head_spans == along(x.shape, axis, 0, 0, start)[0] and other is x
            fits = fits and tail_spans == along(x.shape, axis, end, end, x.shape[axis] - end)[0]
            require(fits, _ONLY_AROUND)
        self._put(y, x, 2, along(x.shape, axis, first, last, length), item)

    def _dynamic_update_slice(self, lowering: Lowering) -> None:
        x, item, begins, y = lowering.operands(3)
        first, last = [shapes.sliced(x.shape, each[0], item.shape) for each in self._ends(begins)]
        self._put(y, x, 1, (first, last), item)

    def _put(
        self, y: TensorInfo, x: TensorInfo, uses: int, part: "Part", item: TensorInfo
    ) -> None:
        """`y` is `x` with an item in it. `x` has been read `uses` times to say so."""
        lowering, graph = self._lowering, self._graph
        shaped(y, x.shape)
        alike(y, x, item)
        if y.type != FLOAT32 and not (shapes.same_scale(x, y) and shapes.same_scale(item, y)):
            refuse("scale", "its inputs differ from its output in scale or zero point")
        lists = [operator.inputs for operator in graph.operators] + [graph.outputs]
        readers = sum([1 for each in lists for index in each if graph.tensors[index] is x])
        if (x, y) in self._next and readers == uses:
            lowering.alias(y, x)  # nothing else will miss the old values
        else:
            source = full_view(lowering.read(x), x.shape)
            copy(lowering, x.shape, full_view(lowering.write(y), x.shape), source)
        self._loop.put(lowering.read(y), x.shape, part, item)


def _may_change(x: TensorInfo, changing: "set[TensorInfo]") -> bool:
    return x in changing or x.variable or x.type == _RESOURCE


def _refuse_counter(lowering: Lowering) -> None:
    raise ValueError("the loop's counter may only choose a part of a sequence")
