"""The CPUs that unicorn lacks, on a QEMU that stays running between calls.

`monitor.c` is the guest's firmware, and `plugin.c` runs inside QEMU. The guest's memory is a file
that this process maps too. Buffers are copied there before each call, and back after it.
"""

import hashlib
import mmap
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import weakref
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs

from host_sim.backend import x64
from host_sim.boards import cpus, mpy
from mlcam.errors import CommandError

_HERE = Path(__file__).parent

# Every machine has RAM here. The monitor lies at its start, and the stack under the shared part.
_RAM = 0x6000_0000
_SHARED = _CALL = _RAM + 0x1_0000
_CODE = _RAM + 0x2_0000
_CODE_BYTES, _LABELS, _COUNT_BYTES = 1 << 18, 1 << 16, 8
_BY_LABEL = _CODE + _CODE_BYTES
_BY_HALFWORD = _BY_LABEL + _COUNT_BYTES * _LABELS
_BUFFERS = _BY_HALFWORD + _COUNT_BYTES * _CODE_BYTES // 2
_END = _RAM + (512 << 20)

_CALL_FORMAT = struct.Struct("<IIiI")  # the blob, its argument, its result, whether it returned
_GAP, _UNTOUCHED = 64, 0xA5  # the bytes around each buffer
_ARM_VECTORS = struct.pack("<16I", _SHARED, *[_RAM | 1] * 15)  # reset and faults: to the monitor


class _Program(NamedTuple):
    name: str
    debian_package: str


PROGRAMS = {
    cpus.CORTEX_M: _Program("qemu-system-arm", "qemu-system-arm"),
    cpus.XTENSA: _Program("qemu-system-xtensa", "qemu-system-misc"),
}


class GuestFault(CommandError):
    """A blob did what its CPU, or its buffers, do not allow."""


class Machine:
    """One core. `mlcam.bench.cpu.Cpu` says what the names mean."""

    FIRST_HALFWORD = 2

    def __init__(self, cpu: cpus.Cpu, options: tuple[str, ...] = ()) -> None:
        self._name = cpu.name
        program = _find(cpu)
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as shared:
            shared.truncate(_END - _SHARED)
            self._memory = np.frombuffer(mmap.mmap(shared.fileno(), 0), np.uint8)
            plugin = str(_plugin(program)).replace(",", ",,")
            self._qemu = subprocess.Popen(
                [
                    *(program, *_machine_options(cpu, Path(folder)), *options),
                    *"-display none -monitor none -serial none -nic none".split(),
                    *("-plugin", f"{plugin},memory={shared.fileno()}"),
                ],
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[shared.fileno()],
                bufsize=0,
            )
            weakref.finalize(self, _stop, self._qemu)
            self._wait()
        self.by_label = self._at(_BY_LABEL, _BY_HALFWORD - _BY_LABEL).view(np.uint64)
        self.by_halfword = self._at(_BY_HALFWORD, _BUFFERS - _BY_HALFWORD).view(np.uint64)
        self._free_code, self._free_buffers = _CODE + 4, _BUFFERS + _GAP
        self._copies: list[tuple[int, np.ndarray]] = []  # where each buffer is in the guest

    def install(self, code: bytes) -> int:
        """Put code in memory, and give its address."""
        start = self._free_code
        self._free_code += len(code) + -len(code) % 4
        self._at(start, len(code))[:] = np.frombuffer(code, np.uint8)
        return start

    def address(self, buffer: Any) -> int:
        """Where the guest sees a buffer, which is kept alive from now on."""
        view = np.frombuffer(buffer, np.uint8)
        start = x64.address(view)
        for guest, known in self._copies:
            if 0 <= (offset := start - x64.address(known)) <= known.size - view.size:
                return guest + offset
        guest = self._free_buffers + start % _GAP  # as aligned as it is here
        if guest + view.size + 2 * _GAP > _END:
            raise CommandError(f"the emulated {self._name} has only {(_END - _RAM) >> 20} MB")
        self._free_buffers = (guest + view.size) // _GAP * _GAP + 2 * _GAP
        self._at(guest - _GAP, view.size + 2 * _GAP)[:] = _UNTOUCHED
        self._copies.append((guest, view))
        return guest

    def call(self, start: int, block: Any) -> int:
        """Call code as MicroPython does."""
        block_at = self.address(block)
        for guest, view in self._copies:
            self._at(guest, view.size)[:] = view
        call = self._at(_CALL, _CALL_FORMAT.size).data
        _CALL_FORMAT.pack_into(call, 0, start, block_at >> 1 | 1, 0, False)
        assert self._qemu.stdin
        self._qemu.stdin.write(struct.pack("=I", block_at))
        self._wait()
        _, _, result, returned = _CALL_FORMAT.unpack(call)
        if not returned:
            raise GuestFault(f"the kernels faulted on {self._name}; please report this")
        self._copy_back()
        return result >> 1

    def _copy_back(self) -> None:
        """Only what changed is stored, since two buffers may be views of the same bytes."""
        changes = []
        for guest, view in self._copies:
            before, after = self._at(guest - _GAP, _GAP), self._at(guest + view.size, _GAP)
            changed = self._at(guest, view.size) != view
            strayed = (before != _UNTOUCHED).any() or (after != _UNTOUCHED).any()
            if strayed or (not view.flags.writeable and changed.any()):
                raise GuestFault(f"the kernels wrote astray on {self._name}; please report this")
            if view.flags.writeable:
                changes.append((view, self._at(guest, view.size), changed))
        for view, result, changed in changes:
            np.copyto(view, result, where=changed)

    def _at(self, guest: int, nbytes: int) -> np.ndarray:
        return self._memory[guest - _SHARED :][:nbytes]

    def _wait(self) -> None:
        assert self._qemu.stdout and self._qemu.stderr
        if not self._qemu.stdout.read(1):
            complaint = " ".join(self._qemu.stderr.read().decode(errors="replace").split())
            raise CommandError(f"QEMU stopped while it played {self._name}: {complaint[-300:]}")


def _find(cpu: cpus.Cpu) -> str:
    name, package = PROGRAMS[cpu.family]
    if sys.platform == "win32":
        raise CommandError(f"{cpu.name} needs QEMU with a plugin of ours; run this in WSL")
    if not (program := shutil.which(name)) or not shutil.which("cc"):
        raise CommandError(
            f"{cpu.name} needs QEMU's {name} and a C compiler; install them with"
            f" `apt install {package} gcc`, or on a Mac `brew install qemu`"
        )
    return program


def _machine_options(cpu: cpus.Cpu, folder: Path) -> list[str]:
    monitor = _HERE / f"monitor_{cpu.target('monitor').name}.mpy"
    (folder / "monitor").write_bytes(mpy.unwrap(monitor))
    load = f"loader,file=monitor,addr={_RAM},force-raw=on"
    if cpu.family == cpus.XTENSA:
        memory = f"{_END >> 20}M"  # on some cores it begins at 0
        return ["-M", "sim", "-cpu", cpu.model, "-m", memory, "-device", f"{load},cpu-num=0"]
    (folder / "vectors").write_bytes(_ARM_VECTORS)
    return ["-M", cpu.model, "-device", load, "-kernel", "vectors"]


@cache
def _plugin(program: str) -> Path:
    """The plugin as compiled for this QEMU. From version 9 on it refuses the first interface."""
    version = re.search(
        r"version (\d+)", subprocess.check_output([program, "-version"], text=True)
    )
    constants = {
        "INTERFACE": 2 if version and int(version[1]) >= 9 else 1,
        **{"RAM": _RAM, "SHARED": _SHARED, "CODE": _CODE, "END": _END},
        **{"BY_LABEL": _BY_LABEL, "BY_HALFWORD": _BY_HALFWORD},
    }
    flags = ["-O2", "-shared", "-fPIC", *(f"-D{name}={n}" for name, n in constants.items())]
    if sys.platform == "darwin":
        flags += ["-undefined", "dynamic_lookup"]
    source = _HERE / "plugin.c"
    digest = hashlib.sha256(repr((flags, source.read_bytes())).encode()).hexdigest()[:16]
    plugin = platformdirs.user_cache_path("mlcam", ensure_exists=True) / f"qemu-{digest}.so"
    if not plugin.exists():
        partial = plugin.with_suffix(f".{os.getpid()}")
        result = subprocess.run(["cc", *flags, source, "-o", partial], capture_output=True)
        if result.returncode:
            complaint = " ".join(result.stderr.decode(errors="replace").split())
            raise CommandError(f"cc could not compile {source}: {complaint[-300:]}")
        partial.replace(plugin)
    return plugin


def _stop(qemu: "subprocess.Popen[bytes]") -> None:
    qemu.kill()
    qemu.communicate()
