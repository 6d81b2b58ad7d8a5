"""A flat buffer seen through a shape, strides and an element type."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

_ITEMSIZES = {"b": 1, "B": 1, "h": 2, "H": 2, "i": 4, "q": 8, "f": 4}


class Tensor:
    """A view, not a maths library. `strides` and `offset` are in bytes."""

    def __init__(
        self,
        buffer: "Any",
        shape: "Sequence[int]",
        dtype: str,
        strides: "Sequence[int] | None" = None,
        offset: int = 0,
    ) -> None:
        if dtype not in _ITEMSIZES:
            raise ValueError("dtype must be one of b, B, h, H, i, q and f, not %r" % (dtype,))
        self.buffer = buffer
        self.shape = shape = tuple(shape)
        self.dtype = dtype
        self.strides = dense_strides(shape, self.itemsize) if strides is None else tuple(strides)
        self.offset = offset
        if strides is not None or offset:
            for number in self.strides + (offset,):
                if not isinstance(number, int) or abs(number) >> 31 or offset < 0:
                    raise ValueError("the strides %s or offset %r are invalid" % (strides, offset))
        self.check()

    def check(self) -> int:
        """Prove that every element lies in the buffer, as C relies on. Returns their end."""
        shape, strides = self.shape, self.strides
        if len(strides) != len(shape):
            raise ValueError("the strides %s do not suit the shape %s" % (strides, shape))
        low = self.offset
        high = low + self.itemsize
        for axis in range(len(shape)):
            length = shape[axis]
            if not isinstance(length, int) or length >> 31:  # C has 32-bit ints
                raise ValueError("the shape %s has an invalid dimension" % (shape,))
            if strides[axis] < 0:
                low += (length - 1) * strides[axis]
            else:
                high += (length - 1) * strides[axis]
        nbytes = byte_length(self.buffer)
        if (low < 0 or high > nbytes) and 0 not in shape:
            raise ValueError(
                "the shape %s with strides %s needs bytes %d to %d, and the buffer has %d"
                % (shape, strides, low, high, nbytes)
            )
        return high

    @property
    def itemsize(self) -> int:
        return _ITEMSIZES[self.dtype]

    @property
    def size(self) -> int:
        return count(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> "Tensor":
        return self.transpose()

    @property
    def __array_interface__(self) -> "dict[str, object]":
        """Lets NumPy see the same memory."""
        return _views().array_interface(self)

    def is_contiguous(self) -> bool:
        stride = self.itemsize
        for axis in range(len(self.shape) - 1, -1, -1):
            if self.shape[axis] > 1 and self.strides[axis] != stride:
                return 0 in self.shape
            stride *= self.shape[axis]
        return True

    def transpose(self, *axes: "Any") -> "Tensor":
        """A view with the axes in another order, reversed by default."""
        return _views().transposed(self, axes)

    def reshape(self, shape: "Any", copy: "bool | None" = None) -> "Tensor":
        """The same elements in the same order: a view if the strides allow, else a copy."""
        from ml import layout

        plan = layout.plan_reshape(self, shape, copy)
        if plan.is_view:
            return Tensor(self.buffer, plan.shape, self.dtype, plan.strides, self.offset)
        return Tensor(self.tobytes(), plan.shape, self.dtype)

    def contiguous(self) -> "Tensor":
        """This tensor if its elements follow each other in memory, else such a copy."""
        return self if self.is_contiguous() else self.copy()

    def copy(self) -> "Tensor":
        return Tensor(self.tobytes(), self.shape, self.dtype)

    def flatten(self) -> "Tensor":
        """A copy with one axis."""
        return Tensor(self.tobytes(), (self.size,), self.dtype)

    def tobytes(self) -> bytearray:
        from ml import layout

        return layout.gather(self)

    def tolist(self) -> "Any":
        return _views().nested(self, 0, self.offset)

    def __getitem__(self, key: "Any") -> "Any":
        return _views().item(self, key)

    def __setitem__(self, key: "Any", value: float) -> None:
        _views().set_item(self, key, value)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> "Any":
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        values = self.tolist() if self.size <= 100 else "shape=%s" % (self.shape,)
        return "Tensor(%s, dtype='%s')" % (values, self.dtype)


def _views() -> "Any":
    from ml import views

    return views


def dense_maker(shape: "Sequence[int]", dtype: str) -> "Callable[[bytearray], Tensor]":
    """Makes tensors of one shape from their buffers, in a tenth of the constructor's time."""
    strides = dense_strides(shape, _ITEMSIZES[dtype])
    shared = {"shape": shape, "dtype": dtype, "strides": strides, "offset": 0, "__init__": _hold}
    return type("Tensor", (Tensor,), shared)


def _hold(tensor: Tensor, buffer: bytearray) -> None:
    tensor.buffer = buffer


def count(shape: "Sequence[int]") -> int:
    product = 1
    for length in shape:
        product *= length
    return product


def dense_strides(shape: "Sequence[int]", itemsize: int) -> "tuple[int, ...]":
    strides: tuple[int, ...] = ()
    for axis in range(len(shape) - 1, -1, -1):
        strides = (itemsize,) + strides
        itemsize *= shape[axis]
    return strides


def byte_length(buffer: "Any") -> int:
    if isinstance(buffer, bytearray):
        return len(buffer)
    view = memoryview(buffer)
    if not getattr(view, "c_contiguous", True):
        raise ValueError("the buffer must be contiguous; pass a copy")
    # MicroPython's memoryview has no nbytes, and may have no itemsize.
    return getattr(view, "nbytes", None) or len(view) * len(bytes(view[:1]))
