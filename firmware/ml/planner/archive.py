"""Stands in for `ml.planner` where that and `ml.tflite` are packed into one file.

MicroPython imports bytecode only from a file system, so the archive is mounted as one while a
model is planned. `mlcam.install.compiling.archive` writes it, and says how it is laid out.
"""

import errno
import sys

import ml
from ml._platform import const, unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ml.source import Source

FILE_NAME = const("planner.bin")
LENGTH_BYTES = const(2)
_MOUNT_POINT = const("/.ml")
_FILE = const(0x8000)
_FOLDER = const(0x4000)
_REST_OF_STAT = const((0, 0, 0, 0, 0, 0, 0, 0, 0))


def program_for(source: "Source", stream: bool) -> bytearray:
    """As the planner's own function, which takes this module's place."""
    vfs, archive = __import__("vfs"), _Archive()
    vfs.mount(archive, _MOUNT_POINT)
    try:
        unload("ml.planner")
        archive.load("ml.tflite")
        archive.load("ml.planner")
        program: bytearray = sys.modules["ml.planner"].program_for(source, stream)
        return program
    finally:
        vfs.umount(archive)
        if archive.interruption:
            raise archive.interruption


class _Archive:
    """As much of a file system as `import` needs."""

    def __init__(self) -> None:
        self.interruption: BaseException | None = None
        self._home = ml.__path__
        self._path = "%s/%s" % (self._home, FILE_NAME)
        try:
            with open(self._path, "rb") as file:
                self._index = file.read(int.from_bytes(file.read(LENGTH_BYTES), "little"))
        except OSError as error:
            raise ImportError(self._path) if error.errno == errno.ENOENT else error

    def load(self, package: str) -> None:
        """Import a package of ml from here. Its own modules follow by its `__path__`."""
        try:
            ml.__path__ = _MOUNT_POINT  # type: ignore[assignment]
            __import__(package)
        finally:
            ml.__path__ = self._home

    def mount(self, read_only: bool, make: bool) -> None:
        pass

    def umount(self) -> None:
        pass

    def stat(self, path: str) -> "tuple[int, ...]":
        try:
            if (path + " ").encode() in self._index:
                return (_FILE,) + _REST_OF_STAT
            if (path + "/").encode() in self._index:
                return (_FOLDER,) + _REST_OF_STAT
        except BaseException as error:
            self.interruption = error  # `import` takes even Ctrl-C for a missing file
        raise OSError(errno.ENOENT)

    def open(self, path: str, mode: str) -> object:
        ml.__path__ = self._home  # the package is found, and may import the rest of ml
        deflate, index, key = __import__("deflate"), self._index, (path + " ").encode()
        at = index.index(key) + len(key)
        offset = int(index[at : index.index(b"\n", at)])
        file = open(self._path, "rb")
        file.seek(LENGTH_BYTES + len(index) + offset)
        return deflate.DeflateIO(file, deflate.ZLIB, 0, True)
