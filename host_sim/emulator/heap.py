"""A board's memory, as far as large allocations go: code, models, pictures and buffers."""

import gc
import weakref
from dataclasses import dataclass, field

from host_sim.boards import Board, footprint

SMALLEST_CHARGED = 1024  # bytes; less is lost among the script's other objects

_UNIT = 16  # the collector's smallest allocation
_UNITS_WITH_TABLES = 131 / 128  # its tables take three bits per unit


class Buffer(bytearray):
    """Memory that stays charged to a heap until it is dropped."""


class Lease:
    """Room on a heap with no bytes behind it, which is given back when it is dropped."""


@dataclass
class _Block:
    size: int
    taken: dict[int, int] = field(default_factory=dict)  # start: bytes
    origin: Lease | None = None  # the room that it takes, if the heap grew by it

    def gaps(self) -> list[tuple[int, int]]:
        """The free runs, as (start, bytes)."""
        gaps, end = [], 0
        for start, nbytes in sorted([*self.taken.copy().items(), (self.size, 0)]):
            if start > end:
                gaps.append((end, start - end))
            end = start + nbytes
        return gaps


class Heap:
    """Places each allocation in the first free run that holds it, as MicroPython does.

    Where none does, a heap that can grow gains a block, which it gives back once that is empty.
    """

    def __init__(self, board: Board) -> None:
        self._all_blocks = [_Block(_usable(size)) for size in board.memory.heap]
        self._growth = [_Block(_usable(size)) for size in board.memory.growth]
        self._pools = [_Block(size) for size in board.memory.pools]
        self._board = board
        self._code: set[str] = set()
        self._scatter(board.memory.resident)

    @property
    def free(self) -> int:
        """As `gc.mem_free()`, which counts the largest block that the heap could gain."""
        return sum(block.size for block in self._blocks) - self.used + _largest(self._growth)

    @property
    def used(self) -> int:
        """As `gc.mem_alloc()`."""
        return sum(sum(block.taken.copy().values()) for block in self._blocks)

    @property
    def largest_free(self) -> int:
        """The largest allocation that would succeed now."""
        return _largest(self._blocks + self._growth)

    def allocate(self, nbytes: int) -> bytearray:
        """Zeroed memory, charged until it is dropped. Raises MemoryError if it does not fit."""
        if nbytes < SMALLEST_CHARGED:
            return bytearray(nbytes)
        lease = self.lease(nbytes)
        buffer = Buffer(nbytes)
        buffer.lease = lease  # type: ignore[attr-defined]
        return buffer

    def lease(self, nbytes: int, *, or_pool: bool = False, collect: bool = True) -> Lease:
        """Room for `nbytes`. With `or_pool`, a frame-buffer pool takes what the heap cannot.

        As on a board, garbage is collected before giving up, unless `collect` is false.
        """
        lease = _place(self._blocks, nbytes)
        if lease is None and collect:
            gc.collect()
            lease = _place(self._blocks, nbytes)
        if lease is None and (gained := self._grow(nbytes)):
            lease = _place([gained], nbytes)
        if lease is None and or_pool:
            lease = _place(self._pools, nbytes)
        if lease is None:
            raise MemoryError(f"memory allocation failed, allocating {nbytes} bytes")
        return lease

    def add_module(self, name: str) -> None:
        """Charge for a module of `ml`, once. Raises MemoryError if it does not fit."""
        self._add_code(name, footprint.of_module(name, self._board))

    def add_blob(self, name: str) -> None:
        """The same for a blob that a program names."""
        if name not in footprint.ENGINES_BLOBS:
            self._add_code(name, footprint.of_blob(name, self._board))

    def _add_code(self, name: str, nbytes: int) -> None:
        if name in self._code:
            return
        if nbytes > self.free:
            gc.collect()
        if nbytes > self.free:
            raise MemoryError(f"memory allocation failed, allocating {nbytes} bytes")
        self._code.add(name)
        self._scatter(nbytes)

    @property
    def _blocks(self) -> list[_Block]:
        """The collector's blocks. One that it gained and no longer uses is given back."""
        self._all_blocks = [each for each in self._all_blocks if each.taken or not each.origin]
        return self._all_blocks

    def _grow(self, nbytes: int) -> _Block | None:
        """A new block for `nbytes`. It doubles the heap, or more if it must, as far as it can."""
        wanted = max(_units(nbytes), sum(block.size for block in self._blocks))
        size = min(wanted, _largest(self._growth))
        if size < max(nbytes, 1):
            return None
        self._all_blocks.append(_Block(size, origin=_place(self._growth, size)))
        return self._all_blocks[-1]

    def _scatter(self, nbytes: int) -> None:
        """Charge for small objects that stay, which fill the first gaps."""
        nbytes = _units(nbytes)
        for block in self._blocks:
            for start, room in block.gaps():
                if nbytes:
                    block.taken[start] = min(room, nbytes)
                    nbytes -= block.taken[start]
        if nbytes and (gained := self._grow(nbytes)):
            gained.taken[0] = nbytes


def _usable(size: int) -> int:
    """What the collector's tables leave of a block."""
    return int(size / _UNITS_WITH_TABLES) // _UNIT * _UNIT


def _largest(blocks: list[_Block]) -> int:
    return max((nbytes for block in blocks for _, nbytes in block.gaps()), default=0)


def _place(blocks: list[_Block], nbytes: int) -> Lease | None:
    nbytes = _units(max(nbytes, 1))
    for block in blocks:
        for start, room in block.gaps():
            if nbytes <= room:
                block.taken[start] = nbytes
                lease = Lease()
                weakref.finalize(lease, block.taken.pop, start)
                return lease
    return None


def _units(nbytes: int) -> int:
    return -(-nbytes // _UNIT) * _UNIT
