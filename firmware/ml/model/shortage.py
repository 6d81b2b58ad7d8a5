"""Says what memory is lacking, and what to do about it. Imported only then."""

from ml import _platform
from ml._platform import const

_BLOCK_BYTES = const(16)  # the unit of MicroPython's heap
_ALLOCATING = const("memory allocation failed, allocating ")  # as MicroPython's error begins
_LOAD_FIRST = const("load the model first, before anything else cuts up the heap")
_DEPLOY = const("install it with `mlcam deploy`, which stores its plan")


def in_load(path: str, needed: int, copies: bool, was_planned: bool) -> ValueError:
    """`needed` includes the file if the last attempt `copies` it."""
    free, state = _state()
    if copies:
        remedy = "pass stream=True, which leaves its weights in the file"
    elif needed > free:
        remedy = "drop other models and buffers first, or use a smaller model"
    else:
        remedy = _LOAD_FIRST
    if was_planned and not copies:
        remedy += ", or " + _DEPLOY
    return ValueError(
        "not enough memory: %s needs %d bytes, most of them in one piece; %s; %s"
        % (path, needed, state, remedy)
    )


def in_planning(path: str) -> ValueError:
    return ValueError(
        "not enough memory to read and plan %s: %s; %s, or %s"
        % (path, _state()[1], _DEPLOY, _LOAD_FIRST)
    )


def in_predict(error: MemoryError, copied: int) -> MemoryError:
    """`copied` is the bytes of weights that could have been streamed."""
    text = str(error)
    if not (text.startswith(_ALLOCATING) and text.endswith(" bytes")):
        return error  # a callback's own, or that of another model's predict
    needed = int(text.split()[-2])
    free, state = _state()
    if copied:
        remedy = "load the model with stream=True, which leaves its %d bytes in the file" % copied
    elif needed < free // 2:
        remedy = _LOAD_FIRST
    else:
        remedy = "drop other buffers first, or read the outputs where they lie, with callback="
    return MemoryError(
        "not enough memory: predict needs %d bytes; %s; %s" % (needed, state, remedy)
    )


def _largest_by_trial() -> int:
    """The largest free block. MicroPython tells only the total, so this tries sizes, to 1%."""
    low = 0
    size = high = _platform.free_bytes()
    while high - low > _BLOCK_BYTES + high // 100:
        try:
            _platform.reserve(size)
            low = size
        except MemoryError:
            high = size
        _platform.collect()
        size = (low + high) // 2
    return low


largest_free = _platform.replacement("largest_free") or _largest_by_trial


def _state() -> "tuple[int, str]":
    free = _platform.free_bytes()
    return free, "%d are free, and the largest block has %d" % (free, min(largest_free(), free))
