"""File operations. Each call is whole in itself, so a cut link leaves no file open.

One that takes long prints blank lines, as a sign of life.
"""

import binascii
import hashlib
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_FOLDER = 0x4000


def unpack(text: bytes, size: int) -> "bytes | bytearray":
    """Base64, of data that is also deflated if it is shorter than `size`."""
    data = binascii.a2b_base64(text)
    if len(data) == size:
        return data
    import io

    import deflate

    whole = bytearray(size)
    deflate.DeflateIO(io.BytesIO(data), deflate.RAW, 10).readinto(whole)
    return whole


def pack(data: "bytes | memoryview") -> str:
    return binascii.b2a_base64(data)[:-1].decode()


def digest(pieces: "Iterator[bytes | memoryview]") -> str:
    sha = hashlib.sha256()
    for count, piece in enumerate(pieces):
        sha.update(piece)
        if count % 32 == 31:
            print()
    return binascii.hexlify(sha.digest()).decode()


def pieces(path: str) -> "Iterator[memoryview]":
    buffer = memoryview(bytearray(1024))
    with open(path, "rb") as file:
        while count := file.readinto(buffer):
            yield buffer[:count]


def kind(path: str) -> "str | None":
    try:
        return "folder" if os.stat(path)[0] & _FOLDER else "file"
    except OSError:
        return None


def fingerprint(path: str) -> "tuple[int, str] | None":
    return (os.stat(path)[6], digest(pieces(path))) if kind(path) == "file" else None


def fingerprints(folder: str, names: "list[str]") -> "list[tuple[int, str] | None]":
    return [fingerprint(folder + "/" + name) for name in names]


def walk(folder: str) -> "list[str]":
    """The files under a folder, relative to it."""
    found = []
    for name in os.listdir(folder) if kind(folder) == "folder" else ():
        if kind(folder + "/" + name) == "folder":
            found += [name + "/" + inner for inner in walk(folder + "/" + name)]
        else:
            found.append(name)
    return found


def space(folder: str) -> "tuple[int, int]":
    """The block size and free bytes of the volume that a folder is on, or would be on."""
    while not kind(folder):
        folder = folder.rsplit("/", 1)[0] or "/"
    _, block, blocks, free = os.statvfs(folder)[:4]
    # littlefs counts some blocks twice, so when it is nearly full its free count wraps around.
    return block, block * free if 0 <= free <= blocks else 0


def make_parents(path: str) -> None:
    parent = path.rsplit("/", 1)[0]
    if parent and not kind(parent):
        make_parents(parent)
        os.mkdir(parent)


def read(path: str, offset: int, size: int) -> str:
    with open(path, "rb") as file:
        file.seek(offset)
        return pack(file.read(size))


def write(path: str, offset: int, text: bytes, size: int) -> None:
    make_parents(path)
    with open(path, "ab" if offset else "wb") as file:
        file.write(unpack(text, size))


def duplicate(source: str, path: str) -> None:
    make_parents(path)
    with open(path, "wb") as file:
        for piece in pieces(source):
            file.write(piece)


def remove(path: str) -> None:
    """A file, or a folder with all that it holds."""
    if kind(path) == "folder":
        for name in os.listdir(path):
            remove(path + "/" + name)
            print()
        os.rmdir(path)
    elif kind(path):
        os.remove(path)
    sync()


def remove_if_empty(folder: str) -> None:
    if kind(folder) == "folder" and not os.listdir(folder):
        remove(folder)


def rename(source: str, path: str) -> None:
    make_parents(path)
    os.rename(source, path)
    sync()


def swap(new: "str | None", folder: str, aside: str) -> None:
    """Replace a whole folder, or take it away. There is never a part of one under its name."""
    if kind(folder):
        os.rename(folder, aside)
    if new:
        os.rename(new, folder)
    remove(aside)


def sync() -> None:
    if hasattr(os, "sync"):
        os.sync()
