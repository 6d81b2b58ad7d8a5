"""Whether the heap has room for the firmware to load a model. `mlcam check` asks here too."""

from ml import _platform
from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The firmware plans in the largest free block, frees it, and only then destroys its trial
# interpreter. With less than about 6 KB to spare, that has been overwritten, and the CPU faults.
SPARE_BYTES = const(16 * 1024)


def fits(ram: int, copied: int, reserve: "Callable[[int], object]") -> bool:
    """Whether an arena of `ram` leaves enough to spare, after `copied` bytes of file.

    `reserve` takes memory as `bytearray` does. It is all garbage once this returns.
    """
    held = []
    try:
        if copied:
            held.append(reserve(copied))
    except MemoryError:
        pass  # the firmware puts such a file in the frame-buffer pool
    try:
        held.append(reserve(ram + SPARE_BYTES))
    except (MemoryError, OverflowError):
        return False
    finally:
        held.clear()
    return True


def fits_now(ram: int, copied: int) -> bool:
    """`fits`, on this board's heap, which is left with no garbage: the firmware never collects."""
    _platform.collect()
    answer = fits(ram, copied, _platform.reserve)
    _platform.collect()
    return answer
