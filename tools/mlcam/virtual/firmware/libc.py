"""The two things that only the C library can do for the virtual board."""

import ffi
import uctypes

_libc = ffi.open(None)
_PROT_READ = _MAP_SHARED = _PR_SET_PDEATHSIG = 1
_SIGKILL = 9


def die_with_parent() -> None:
    _libc.func("i", "prctl", "il")(_PR_SET_PDEATHSIG, _SIGKILL)


def map_file(descriptor: int, size: int) -> memoryview:
    """The file's bytes outside the heap, where a board's flash memory is too."""
    address = _libc.func("p", "mmap", "pliiil")(0, size, _PROT_READ, _MAP_SHARED, descriptor, 0)
    return memoryview(uctypes.bytearray_at(address, size))
