"""The bytes of a model file, read in place or a page at a time, and never past their end."""

import struct

from ml._platform import const, map_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EIO = const(5)
_PAGE = const(256)
_MOST_PAGES = const(8)
_SLICE_LIMIT = const(1 << 24)  # on 32 bits, a slice of a memoryview cannot start this far in


class Source:
    """An open model file. `buffer` is all of it where it lies in memory, else None."""

    def __init__(self, path: str, data: "Any" = None) -> None:
        self.path = path
        self._pages: dict[int, bytes] = {}
        self._file: Any = None
        if data is None:
            self._file = open(path, "rb")
            data = map_file(self._file, path)
        view: Any = None if data is None else memoryview(data)
        self.buffer = view
        self.size: int = self._file.seek(0, 2) if view is None else len(view)

    @staticmethod
    def of(data: "Any", path: str = "the model") -> "Source":
        """A source over bytes that are already in memory."""
        return Source(path, data)

    def check(self, offset: int, nbytes: int) -> None:
        if offset < 0 or offset + nbytes > self.size:
            raise ValueError("it points to byte %d of %d" % (offset + nbytes, self.size))

    def unpack(self, layout: str, offset: int) -> "tuple[Any, ...]":
        nbytes = struct.calcsize(layout)
        self.check(offset, nbytes)
        if self.buffer is not None:
            return struct.unpack_from(layout, self.buffer, offset)
        within = offset % _PAGE
        if within + nbytes > _PAGE:
            return struct.unpack(layout, self.read(offset, nbytes))
        return struct.unpack_from(layout, self._page(offset - within), within)

    def read(self, offset: int, nbytes: int) -> bytes:
        self.check(offset, nbytes)
        data = bytearray(nbytes)
        self.readinto(offset, data)
        return bytes(data)

    def readinto(self, offset: int, into: "Any") -> None:
        nbytes = len(into)
        self.check(offset, nbytes)
        if self.buffer is None:
            self._file.seek(offset)
            if self._file.readinto(into) != nbytes:
                raise OSError(_EIO, "%s became shorter while it was in use" % self.path)
        elif offset < _SLICE_LIMIT:
            into[:] = self.buffer[offset : offset + nbytes]
        else:
            into[:] = struct.unpack_from("%ds" % nbytes, self.buffer, offset)[0]

    def forget(self) -> None:
        """Let go of the cached pages."""
        self._pages.clear()

    def close(self) -> None:
        """Close the file. A `buffer` stays valid."""
        self.forget()
        if self._file is not None:
            self._file.close()

    def _page(self, start: int) -> bytes:
        page = self._pages.get(start)
        if page is None:
            if len(self._pages) == _MOST_PAGES:
                self.forget()
            page = self._pages[start] = self.read(start, min(_PAGE, self.size - start))
        return page
