"""The .mpy files that carry machine code: their format, and which of them a board needs.

Such a file (version 6.3, MicroPython 1.23 and later) is a module of one viper function, `run`.
"""

import io
from pathlib import Path

from host_sim.boards import cpus
from host_sim.paths import ML

FOLDER = ML / "blobs"

_NAMES = (b"blob", b"<module>", b"run")
# No arguments, the name "<module>"; then: make a function of child 0, store as `run`, return None.
_MODULE = bytes([0x00, 0x02, 1, 0x32, 0, 0x16, 2, 0x51, 0x63])
_HEADER_BYTES = 4
_HAS_CHILDREN = 4
_VIPER = 2


def wrap(code: bytes, architecture: str) -> bytes:
    """The .mpy file whose `run` is this code."""
    number = cpus.ARCHITECTURES.index(architecture)
    return _head(number) + _vuint(len(code) << 3 | _VIPER) + code + _vuint(0)


def unwrap(path: Path) -> bytes:
    """The code in a file that `wrap` made."""
    file = io.BytesIO(path.read_bytes()[len(_head(0)) :])
    size = _read_vuint(file)
    code = file.read(size >> 3)
    if not code or len(code) != size >> 3:
        raise ValueError(f"{path} is damaged; install mlcam again")
    return code


def code_of(name: str, target: str) -> bytes:
    """The code of a shipped blob, such as ("engine", "m4")."""
    return unwrap(FOLDER / f"{name}_{target}.mpy")


def files_for(architecture: str) -> list[Path]:
    """Every blob that firmware of an architecture, as mpy-cross names it, may choose."""
    names = [target.name for target in cpus.targets_for(architecture)]
    files = sorted(file for name in names for file in FOLDER.glob(f"*_{name}.mpy"))
    has_choice = cpus.probe_target(architecture)
    return [file for file in files if has_choice or not file.name.startswith("probe_")]


def names_in(module: bytes) -> list[bytes]:
    """The entries in any .mpy file's table of names, as they are stored."""
    file = io.BytesIO(module[_HEADER_BYTES:])
    count, _constants = _read_vuint(file), _read_vuint(file)
    entries = []
    for _ in range(count):
        code = _read_vuint(file)
        is_built_in = code & 1
        entries.append(_vuint(code) + (b"" if is_built_in else file.read(code // 2 + 1)))
    return entries


def with_names(module: bytes, entries: set[bytes]) -> bytes:
    """The same module with more entries in its table, which a board interns as it loads it."""
    own = names_in(module)
    table = own + sorted(entries - set(own))
    rest = module[_HEADER_BYTES + len(_vuint(len(own))) :]
    header = module[:_HEADER_BYTES] + _vuint(len(table))
    return header + rest.replace(b"".join(own), b"".join(table), 1)


def _read_vuint(file: io.BytesIO) -> int:
    value, byte = 0, 0x80
    while byte & 0x80:
        byte = int.from_bytes(file.read(1))
        value = value << 7 | byte & 0x7F
    return value


def _head(architecture: int) -> bytes:
    return b"".join(
        [
            bytes([ord("M"), 6, architecture << 2 | 3, 31, len(_NAMES), 0]),
            *(_vuint(len(name) << 1) + name + b"\0" for name in _NAMES),
            _vuint(len(_MODULE) << 3 | _HAS_CHILDREN) + _MODULE + _vuint(1),
        ]
    )


def _vuint(value: int) -> bytes:
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.insert(0, value & 0x7F | 0x80)
    return bytes(groups)
