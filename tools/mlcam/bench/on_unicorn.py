"""The CPUs that unicorn can play, inside this process. Buffers are shared, not copied."""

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
from host_sim.boards import cpus, mpy

_PAGE = 4096
_CODE_BYTES = 1 << 18  # from address 0, but for the first page, so that a null pointer faults
_RETURN = _PAGE
_STACK, _STACK_BYTES = 0x1000_0000, 2 * _PAGE
_BUFFERS = 0x9000_0000  # where a real board may have its ROMFS: too high for a signed word


@dataclass(frozen=True)
class _Family:
    architecture: int
    mode: int
    model: Callable[[str], int]  # unicorn's number for a core
    arguments: tuple[int, ...]
    stack_pointer: int
    link: int
    thumb_bit: int
    is_wide: Callable[[np.ndarray], np.ndarray]  # whether a halfword begins a 32-bit instruction


_THUMB = _Family(
    unicorn.UC_ARCH_ARM,
    unicorn.UC_MODE_THUMB,
    lambda name: getattr(arm, f"UC_CPU_ARM_{name}"),
    (arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_R2, arm.UC_ARM_REG_R3),
    arm.UC_ARM_REG_SP,
    arm.UC_ARM_REG_LR,
    1,
    lambda halfwords: halfwords >= 0xE800,
)
_RISCV = _Family(
    unicorn.UC_ARCH_RISCV,
    unicorn.UC_MODE_RISCV32,
    lambda name: getattr(riscv, f"UC_CPU_RISCV32_{name}"),
    (riscv.UC_RISCV_REG_A0, riscv.UC_RISCV_REG_A1, riscv.UC_RISCV_REG_A2, riscv.UC_RISCV_REG_A3),
    riscv.UC_RISCV_REG_SP,
    riscv.UC_RISCV_REG_RA,
    0,
    lambda halfwords: halfwords & 3 == 3,
)
_FAMILIES = {cpus.CORTEX_M: _THUMB, cpus.RISC_V: _RISCV}


class Machine:
    """One core. `mlcam.bench.cpu.Cpu` says what the names mean."""

    FIRST_HALFWORD = (_RETURN + 4) // 2

    def __init__(self, cpu: cpus.Cpu) -> None:
        self._family = _FAMILIES[cpu.family]
        self.unicorn = unicorn.Uc(self._family.architecture, self._family.mode)
        self.unicorn.ctl_set_cpu_model(self._family.model(cpu.model))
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

    def install(self, code: bytes) -> int:
        """Put code in memory, and give its address."""
        start = self._free_code
        code += bytes(-len(code) % 4)
        self._free_code += len(code)
        self.unicorn.mem_write(start, code)
        wide = self._family.is_wide(np.frombuffer(code, "<u2"))
        self._lengths[start // 2 : self._free_code // 2] = np.where(wide, 4, 2)
        return start

    def address(self, buffer: Any) -> int:
        """Where the guest sees a buffer, which is kept alive from now on."""
        view = np.frombuffer(buffer, np.uint8)
        start, end = x64.address(view), x64.address(view) + max(view.size, 1)
        for first, last, guest, _ in self._windows:
            if first <= start and end <= last:
                return guest + start - first
        within = start % _PAGE
        size = end - start + within + -end % _PAGE
        rights = unicorn.UC_PROT_READ | (unicorn.UC_PROT_WRITE if view.flags.writeable else 0)
        self.unicorn.mem_map_ptr(self._free_buffers, size, rights, start - within)
        self._windows.append((start, end, self._free_buffers + within, view))
        self._free_buffers += size + _PAGE
        return self._windows[-1][2]

    def call(self, start: int, block: Any) -> int:
        """Call code as MicroPython does."""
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
