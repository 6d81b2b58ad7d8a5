# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.
from builtins import bool as _bool
from builtins import float as _float
from collections.abc import Callable
from collections.abc import Iterator
from typing import Any

def acos(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def acosh(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def all(source: Any, /, *, axis: Any = None) -> ndarray | Any:
    ...
def any(source: Any, /, *, axis: Any = None) -> ndarray | Any:
    ...
def arange(first: Any, stop: Any = None, step: Any = 1, /, *, dtype: int | None = None) -> ndarray | Any:
    """Evenly spaced values: int16 if the arguments fit that, else float."""
def arctan2(left: Any, right: Any, /) -> ndarray | Any:
    ...
def argmax(source: Any, /, axis: Any = None, *, keepdims: _bool = False) -> ndarray | Any:
    ...
def argmin(source: Any, /, axis: Any = None, *, keepdims: _bool = False) -> ndarray | Any:
    ...
def argsort(array: Any, /, *, axis: Any = None) -> ndarray:
    """The indices that would sort an array along an axis."""
def around(array: Any, /, *, decimals: int = 0) -> ndarray:
    """Floats rounded to some decimals, halves away from zero."""
def array(source: Any, /, *, dtype: int = 102) -> ndarray:
    """A new array from another, or from nested sequences. It is float unless told otherwise."""
def asarray(source: Any, /, *, dtype: int | None = None) -> ndarray | Any:
    """The array itself if it will do, else a new one."""
def asin(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def asinh(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def atan(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def atanh(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def bincount(array: Any, /, *, weights: Any = None, minlength: int = 0) -> ndarray:
    """How often each value of an unsigned array occurs."""
def bitwise_and(left: Any, right: Any, /) -> ndarray | Any:
    ...
def bitwise_or(left: Any, right: Any, /) -> ndarray | Any:
    ...
def bitwise_xor(left: Any, right: Any, /) -> ndarray | Any:
    ...
bool: int
def ceil(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def clip(source: Any, low: Any, high: Any, /) -> ndarray | Any:
    """Values held between two limits, in the dtype that all three promote to."""
def compress(condition: Any, array: Any, /, *, axis: Any = None) -> ndarray:
    """The slices along an axis where a condition holds."""
def concatenate(arrays: Any, /, *, axis: int = 0) -> ndarray:
    """Join a tuple of arrays of one dtype."""
def convolve(signal: Any, kernel: Any, /) -> ndarray:
    """The full convolution of two vectors."""
def cos(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def cosh(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def cross(left: Any, right: Any, /) -> ndarray:
    """The cross product of two vectors of three elements."""
def degrees(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def delete(array: Any, indices: Any, /, *, axis: Any = None) -> ndarray:
    """An array without some slices."""
def diag(values: Any, /, *, k: int = 0) -> ndarray:
    """A matrix from its diagonal, or the reverse."""
def diff(array: Any, /, *, n: int = 1, axis: int = -1) -> ndarray:
    """Differences of neighbours, in the array's dtype."""
def dot(left: Any, right: Any, /) -> ndarray | Any:
    """The product of vectors or matrices, as floats."""
e: _float
def empty(shape: Any, /, *, dtype: int = 102) -> ndarray | Any:
    """An array of zeros."""
def equal(left: Any, right: Any, /) -> ndarray | Any:
    ...
def exp(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def expm1(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def eye(rows: int, /, *, M: int | None = None, k: int = 0, dtype: int = 102) -> ndarray:
    """Ones on a diagonal."""
from . import fft as fft
def flip(array: Any, /, *, axis: Any = None) -> ndarray:
    """A view in reverse order along an axis; with no axis, a flat copy."""
float: int
def floor(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def frombuffer(buffer: Any, /, *, dtype: int = 102, count: int = -1, offset: int = 0) -> ndarray | Any:
    """An array over a buffer's memory. The camera answers None to anything else."""
def full(shape: Any, value: Any, /, *, dtype: int = 102) -> ndarray:
    """An array of one value."""
def get_printoptions() -> dict[str, int]:
    """How much of a long row is printed."""
inf: _float
int16: int
int8: int
def interp(x: Any, xp: Any, fp: Any, /, *, left: Any = None, right: Any = None) -> ndarray | Any:
    """Linear interpolation in a table."""
def isfinite(value, /) -> ndarray | Any:
    ...
def isinf(value, /) -> ndarray | Any:
    ...
def left_shift(left: Any, right: Any, /) -> ndarray | Any:
    ...
from . import linalg as linalg
def linspace(start: _float, stop: _float, /, num: int = 50, *, endpoint: _bool = True, retstep: _bool = False, dtype: int = 102) -> ndarray | Any:
    """A given number of evenly spaced values."""
def log(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def log10(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def log2(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def logspace(start: _float, stop: _float, /, num: int = 50, *, base: _float = 10.0, endpoint: _bool = True, dtype: int = 102) -> ndarray:
    """Values that are evenly spaced on a logarithmic scale."""
def max(source: Any, /, axis: Any = None, *, keepdims: _bool = False) -> ndarray | Any:
    ...
def maximum(left: Any, right: Any, /) -> ndarray | Any:
    ...
def mean(source: Any, /, axis: Any = None, *, keepdims: _bool = False) -> ndarray | Any:
    """The average."""
def median(array: Any, /, *, axis: Any = None) -> ndarray | Any:
    """The middle value in ulab's order, which puts negative integers last."""
def meshgrid(*axes: Any, indexing: Any = 'xy') -> tuple[ndarray, ...]:
    """Coordinate matrices from coordinate vectors."""
def min(source: Any, /, axis: Any = None, *, keepdims: _bool = False) -> ndarray | Any:
    ...
def minimum(left: Any, right: Any, /) -> ndarray | Any:
    ...
nan: _float
class ndarray:
    """An array of one to four dimensions."""
    T: ndarray
    def byteswap(self, *, inplace: _bool = False) -> ndarray:
        """The elements with their bytes reversed."""
    def copy(self) -> ndarray:
        """A dense copy."""
    dtype: int
    flat: Iterator[Any]
    def flatten(self, *, order: Any = 'C') -> ndarray:
        """A copy with one axis."""
    itemsize: Any
    ndim: int
    def reshape(self, shape: Any, /) -> ndarray:
        """A view of a dense array, and a copy of any other."""
    shape: tuple[int, ...]
    size: Any
    def sort(self, *, axis: int | None = -1) -> None:
        """Sort in place; with `axis=None`, flatten too."""
    strides: Any
    def tobytes(self) -> bytearray:
        """The bytes of a dense array."""
    tolist: Any
    def transpose(self, axes: Any = None) -> ndarray:
        """A view with the axes reversed, or in the order of a tuple."""
    def __new__(cls, source: Any, /, *, dtype: int = 102) -> ndarray:
        ...
    def __iter__(self) -> Iterator[Any]:
        ...
    def __getitem__(self, key: Any) -> ndarray | Any:
        ...
    def __setitem__(self, key: Any, value: Any) -> None:
        ...
    def __neg__(self) -> ndarray | Any:
        ...
    def __abs__(self) -> ndarray | Any:
        ...
    def __invert__(self) -> ndarray | Any:
        ...
    def __add__(self, other) -> ndarray | Any:
        ...
    def __radd__(self, other) -> ndarray | Any:
        ...
    def __sub__(self, other) -> ndarray | Any:
        ...
    def __rsub__(self, other) -> ndarray | Any:
        ...
    def __mul__(self, other) -> ndarray | Any:
        ...
    def __rmul__(self, other) -> ndarray | Any:
        ...
    def __truediv__(self, other) -> ndarray | Any:
        ...
    def __rtruediv__(self, other) -> ndarray | Any:
        ...
    def __pow__(self, other) -> ndarray | Any:
        ...
    def __rpow__(self, other) -> ndarray | Any:
        ...
    def __mod__(self, other) -> ndarray | Any:
        ...
    def __floordiv__(self, other) -> ndarray | Any:
        ...
    def __and__(self, other) -> ndarray | Any:
        ...
    def __or__(self, other) -> ndarray | Any:
        ...
    def __xor__(self, other) -> ndarray | Any:
        ...
    def __lt__(self: ndarray, other: Any) -> ndarray | Any:
        ...
    def __le__(self: ndarray, other: Any) -> ndarray | Any:
        ...
    def __gt__(self: ndarray, other: Any) -> ndarray | Any:
        ...
    def __ge__(self: ndarray, other: Any) -> ndarray | Any:
        ...
    __len__: Any
def nonzero(array: Any, /) -> tuple[ndarray, ...]:
    """The indices of the elements that are not zero, as uint16, which wraps."""
def not_equal(left: Any, right: Any, /) -> ndarray | Any:
    ...
def ones(shape: Any, /, *, dtype: int = 102) -> ndarray | Any:
    """An array of ones."""
pi: _float
def polyfit(first: Any, second: Any, degree: int | None = None, /) -> ndarray:
    """The least-squares polynomial through `x, y, degree`, or through `y, degree`."""
def polyval(coefficients: Any, x: Any, /) -> ndarray | Any:
    """The value of a polynomial, highest power first."""
def radians(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def right_shift(left: Any, right: Any, /) -> ndarray | Any:
    ...
def roll(array: Any, distance: int, /, *, axis: Any = None) -> ndarray:
    """The elements shifted round along an axis."""
def set_printoptions(*, threshold: int | None = None, edgeitems: int | None = None) -> None:
    """Print rows whole up to `threshold` elements, and `edgeitems` at each end of longer ones."""
def sin(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def sinc(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def sinh(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def size(array: Any, /, *, axis: Any = None) -> int:
    """The number of elements, in all or along an axis."""
def sort(array: Any, /, *, axis: Any = None) -> ndarray:
    """A sorted copy; with no axis, flattened."""
def sqrt(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def std(source: Any, /, axis: Any = None, *, ddof: int = 0, keepdims: _bool = False) -> ndarray | Any:
    """The standard deviation."""
def sum(source: Any, /, axis: Any = None, *, keepdims: _bool = False) -> ndarray | Any:
    """The total. Along an axis it keeps the dtype, and wraps."""
def take(array: Any, indices: Any, /, *, axis: Any = None, out: Any = None, mode: Any = 'raise') -> ndarray | Any:
    """The elements at some indices: ulab's only way to index with an array."""
def tan(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def tanh(source: Any, /, *, out: Any = None) -> ndarray | Any:
    ...
def trace(matrix: Any, /) -> ndarray | Any:
    """The sum of the diagonal."""
def trapz(y: Any, /, *, x: Any = None, dx: _float = 1.0) -> ndarray | Any:
    """The integral by the trapezoidal rule."""
uint16: int
uint8: int
def vectorize(function: Callable[[Any], Any], /, *, otypes: int = 102) -> Callable[..., Any]:
    """A function of one number, made to take arrays."""
def where(condition: Any, chosen: Any, otherwise: Any, /) -> ndarray:
    """Elements of one array or of another."""
def zeros(shape: Any, /, *, dtype: int = 102) -> ndarray | Any:
    """An array of zeros."""
