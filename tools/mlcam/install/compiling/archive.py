"""Packs the planner and the reader into one file, as littlefs gives each file whole 4 KB blocks.

The file holds the length of its index, the index, and then each module as a zlib stream. A line of
the index is a module's path, a space, and where its stream begins, counted from the first.
`ml.planner.archive` reads it.
"""

import zlib

from host_sim.boards import Board
from ml.planner.archive import FILE_NAME, LENGTH_BYTES

_PACKED = ("planner/", "tflite/")
_READER = "planner/archive.mpy"
# MicroPython prefers a folder to a module, so this also hides a planner that mip has left behind.
_READERS_PLACE = "planner/__init__.mpy"
_WINDOW_BITS = 10  # each import borrows that much of the heap


def packed_for(board: Board, files: dict[str, bytes]) -> dict[str, bytes]:
    """The package as that board keeps it. OpenMV's cameras have FAT, and get plain modules."""
    plain = {name: data for name, data in files.items() if name != _READER}
    if board.is_openmv or _READER not in files:
        return plain
    packed = {name: plain.pop(name) for name in sorted(plain) if name.startswith(_PACKED)}
    return plain | {_READERS_PLACE: files[_READER], FILE_NAME: _archive(packed)}


def _archive(files: dict[str, bytes]) -> bytes:
    index = streams = b""
    for name, data in files.items():
        index += f"/{name} {len(streams)}\n".encode()
        streams += zlib.compress(data, zlib.Z_BEST_COMPRESSION, _WINDOW_BITS)
    return len(index).to_bytes(LENGTH_BYTES, "little") + index + streams
