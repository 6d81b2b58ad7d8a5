"""A microcontroller's CPU, emulated by unicorn, that runs blobs and counts their instructions."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import unicorn
from unicorn import arm_const as arm
from unicorn import riscv_const as riscv
from unicorn.unicorn_py3.unicorn import uclib

from host_sim.backend import x64
from host_sim.boards import mpy

_PAGE = 4096
_CODE_BYTES = 1 << 18  # from address 0, but for the first page, so that a null pointer faults
_RETURN = _PAGE
_STACK, _STACK_BYTES = 0x1000_0000, 2 * _PAGE
_BUFFERS = 0x9000_0000  # where a real board may have its ROMFS: too high for a signed word


@dataclass(frozen=True)
class _Family:
    architecture: int
    mode: int
    arguments: tuple[int, ...]
    stack_pointer: int
    link: int
    thumb_bit: int
    is_wide: Callable[[np.ndarray], np.ndarray]  # whether a halfword begins a 32-bit instruction


_THUMB = _Family(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB,
    (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3),
    arm.UC_ARM_REG_SP,
    arm.UC_ARM_REG_LR,
    1,
    lambda halfwords: halfwords >= 0xE800,
)
_RISCV = _Family(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    (riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1, riscv.UC_RISCV_REG_A2, riscv.UC_RISCV_REG_A3),
    riscv.UC_RISCV_REG_SP,
    riscv.UC_RISCV_REG_RA,
    0,
    lambda halfwords: halfwords & 3 == 3,
)

# Per CPU: its family, unicorn's model of it, and the blob that it runs.
CPUS = {
    "m0": (_THUMB, arm.UC_CPU_ARM_CORTEX_M0, "m0"),
    "m7": (_THUMB, arm.UC_CPU_ARM_CORTEX_M7, "m4"),
    "rv32": (_RISCV, riscv.UC_CPU_RISCV32_SIFIVE_E31, "rv32"),
}


class Cpu:
    """Has the names of `ml.native`, and so can stand in for it. Buffers are shared, not copied.

    An entry may keep a 16-bit label at the start of its block, to say what it is working on.
    `by_label` and `by_halfword` (of the code) hold the instructions executed so far.
    """

    POINTER = "I"

    def __init__(self, name: str) -> None:
        self._family, model, self._target = CPUS[name]
        self.unicorn = unicorn.Uc(self._family.architecture, self._family.mode)
        self.unicorn.ctl_set_cpu_model(model)
        self.unicorn.mem_map(
            _RETURN, _CODE_BYTES - _RETURN, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC
        )
        self.unicorn.mem_map(_STACK, _STACK_BYTES, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        self._free_code, self._free_buffers = _RETURN + 4, _BUFFERS
        self._windows: list[tuple[int, int, int, Any]] = []
        self._lengths = np.zeros(_CODE_BYTES // 2, np.uint8)
        self.by_label = np.zeros(1 << 16, np.uint64)
        self.by_halfword = np.zeros(_CODE_BYTES // 2, np.uint64)
        tables = (self._lengths, self.by_label, self.by_label, self.by_halfword)
        self._counter: Any = (ctypes.c_void_p * 4)(*map(x64.address, tables))
        self._count_blocks()

    @property
    def instructions(self) -> int:
        """How many have been executed."""
        return int(self.by_label.sum())

    def reset_counts(self) -> None:
        """Count from zero again."""
        self.by_label[:] = self.by_halfword[:] = 0

    def load(self, name: str) -> Callable[[Any], int]:
        """The entry of a shipped blob."""
        return self.function(mpy.code_of(name, self._target))

    def function(self, code: bytes) -> Callable[[Any], int]:
        """Any blob's code as a function of a block. As on a board, it is only word-aligned."""
        start = self._free_code
        code += bytes(-len(code) % 4)
        self._free_code += len(code)
        self.unicorn.mem_write(start, code)
        wide = self._family.is_wide(np.frombuffer(code, "<u2"))
        self._lengths[start // 2 : self._free_code // 2] = 2 + 2 * wide
        return lambda block: self._call(start, block)

    def address(self, buffer: Any) -> int:
        """Where the guest sees a buffer, which is kept alive from now on."""
        view = np.frombuffer(buffer, np.uint8)
        start, end = x64.address(view), x64.address(view) + max(view.size, 1)
        for first, last, guest, _ in self._windows:
            if first <= start and end <= last:
                return guest + start - first
        within = start % _PAGE
        size = end - start + within + -end % _PAGE
        rights = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE * view.flags.writeable
        self.unicorn.mem_map_ptr(self._free_buffers, size, rights, start - within)
        self._windows.append((start, end, self._free_buffers + within, view))
        self._free_buffers += size + _PAGE
        return self._windows[-1][2]

    def _call(self, start: int, block: Any) -> int:
        family, top = self._family, _STACK + _STACK_BYTES - 16
        self.unicorn.mem_write(top, (self.address(block) >> 1 | 1).to_bytes(4, "little"))
        for register, value in zip(family.arguments, (0, 1, 0, top)):
            self.unicorn.reg_write(register, value)
        self.unicorn.reg_write(family.stack_pointer, top)
        self.unicorn.reg_write(family.link, _RETURN | family.thumb_bit)
        self._counter[1] = x64.address(block)
        self.unicorn.emu_start(start | family.thumb_bit, _RETURN)
        return ctypes.c_int32(self.unicorn.reg_read(family.arguments[0])).value >> 1

    def _count_blocks(self) -> None:
        if not x64.available():
            self.unicorn.hook_add(unicorn.UC_HOOK_BLOCK, self._count_block)
            return
        # The bindings take only Python callbacks, so this one goes straight to the library.
        uclib.uc_hook_add(
            self.unicorn._uch,
            ctypes.byref(ctypes.c_size_t()),
            unicorn.UC_HOOK_BLOCK,
            ctypes.c_void_p(_compiled_hook()),
            self._counter,
            ctypes.c_uint64(1),
            ctypes.c_uint64(0),
        )

    def _count_block(self, _: unicorn.Uc, address: int, nbytes: int, __: None) -> None:
        count, at = 0, address
        while at < address + nbytes:
            count, at = count + 1, at + int(self._lengths[at // 2])
        self.by_label[ctypes.c_uint16.from_address(self._counter[1]).value] += count
        self.by_halfword[address // 2] += count


@cache
def _compiled_hook() -> int:
    return x64.install(mpy.unwrap(Path(__file__).with_name("counter_x64.mpy")))
