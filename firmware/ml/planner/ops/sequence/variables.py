"""Resource variables, in which a streaming model keeps its past, and their first values."""

from ml._platform import const
from ml.engine.format import ARENA
from ml.planner.checks import require, shaped
from ml.planner.kinds.engine import FETCH
from ml.planner.lowering import Lowering
from ml.planner.ops.sequence.scope import subgraph
from ml.planner.steps import Buffer, Step
from ml.planner.walk import copy, full_view
from ml.tflite import TensorInfo

_CALL_ONCE_OPTIONS = const(103)  # BuiltinOptions.CallOnceOptions
_INITIALIZER = const(0)  # CallOnceOptions.init_subgraph_index
_HANDLE_OPTIONS = const(111)  # BuiltinOptions.VarHandleOptions
_CONTAINER = const(0)  # VarHandleOptions.container
_SHARED_NAME = const(1)  # VarHandleOptions.shared_name

_MAX_NAME_BYTES = const(1024)


class Variable:
    """Its buffer and shape are those of the first value that is read from it or given to it."""

    buffer: "Buffer | None" = None
    shape: "tuple[int, ...]" = ()


class Variables:
    """All of a model's. A read makes a copy, as the variable may change while that is in use."""

    def __init__(self, lowering: Lowering) -> None:
        self._lowering = lowering
        self.named: dict[tuple[bytes, ...], Variable] = {}
        self.handles: dict[TensorInfo, Variable] = {}
        self.copies: dict[Buffer, Buffer] = {}  # with the state that each is a copy of
        lowering.last_passes.append(self._drop_copies)

    def state(self, handle: TensorInfo, value: TensorInfo) -> Buffer:
        require(handle in self.handles, "its variable does not come from a VAR_HANDLE")
        require(value.dtype != "?", "its type is not supported")
        variable = self.handles[handle]
        if not variable.buffer:
            variable.buffer, variable.shape = self._lowering.state(value), value.shape
        shaped(value, variable.shape)
        require(value.dtype == variable.buffer.dtype, "its variable is of another type")
        return variable.buffer

    def _drop_copies(self) -> None:
        """Read the state itself, where it does not change between a copy and its last use."""
        lowering, copies = self._lowering, self.copies
        writes = dict.fromkeys(copies.values(), 0)
        writes_then: dict[Buffer, int] = {}
        needed = set(lowering.outputs)
        for step in lowering.steps:
            if step.operands[0][0] in writes:
                writes[step.operands[0][0]] += 1
            for buffer, _, _ in step.operands:
                if buffer in copies:
                    now = writes[copies[buffer]]
                    if writes_then.setdefault(buffer, now) != now:
                        needed.add(buffer)
        spare = {buffer: state for buffer, state in copies.items() if buffer not in needed}
        lowering.steps = [step for step in lowering.steps if step.operands[0][0] not in spare]
        for step in lowering.steps:
            step.operands = [(spare.get(each[0], each[0]),) + each[1:] for each in step.operands]


def var_handle(lowering: Lowering) -> None:
    (handle,) = lowering.operands(0, options=_HANDLE_OPTIONS)
    options, variables = lowering.operator.options, _variables(lowering)
    places = [options.vector(field, 1) for field in (_CONTAINER, _SHARED_NAME)] if options else []
    require(all(size <= _MAX_NAME_BYTES for _, size in places), "its name passes 1024 bytes")
    name = tuple([bytes(lowering.graph.source.read(at, size)) for at, size in places])
    variables.handles[handle] = variables.named.setdefault(name, Variable())


def read_variable(lowering: Lowering) -> None:
    handle, y = lowering.operands(1)
    variables = _variables(lowering)
    state, out = variables.state(handle, y), lowering.write(y)
    variables.copies[out] = state
    _copy_all(lowering, out, state)


def assign_variable(lowering: Lowering) -> None:
    handle, x = lowering.operands(2, outputs=0)
    state, source = _variables(lowering).state(handle, x), lowering.read(x)
    if source.file_at:
        lowering.emit(_fetch(state, source.file_at), x.size)
    else:
        _copy_all(lowering, state, source)


def call_once(lowering: Lowering) -> None:
    """Its subgraph's steps become part of the reset."""
    lowering.operands(0, options=_CALL_ONCE_OPTIONS, outputs=0)
    initializer = subgraph(lowering, _INITIALIZER)
    run, lowering.steps = lowering.steps, []
    try:
        for operator in initializer.operators:
            initializer.lower(lowering, operator)
    finally:
        steps, lowering.steps = lowering.steps, run
    # A reset may come at any time, so whatever it works in has a lasting place, as a state has.
    for step in steps:
        require(
            not step.scratch_bytes, "it may do only simple work to give variables their values"
        )
        for buffer, _, _ in step.operands:
            if buffer.memory == ARENA and not buffer.is_state:
                buffer.is_state = True
                lowering.states.append(buffer)
                if buffer.file_at:
                    lowering.resets.append(_fetch(buffer, buffer.file_at))
                    buffer.file_at = 0
        lowering.resets.append(step)


def _variables(lowering: Lowering) -> Variables:
    if Variables not in lowering.shared:
        lowering.shared[Variables] = Variables(lowering)
    return lowering.shared[Variables]


def _copy_all(lowering: Lowering, target: Buffer, source: Buffer) -> None:
    shape = (target.nbytes // target.itemsize,)
    copy(lowering, shape, full_view(target, shape), full_view(source, shape))


def _fetch(buffer: Buffer, file_at: int) -> Step:
    return Step(FETCH, y=buffer, at=file_at, size=buffer.nbytes)
