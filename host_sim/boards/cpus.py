"""The CPUs that mlcam knows, and the targets for which its kernels are built.

A board can run those targets that its firmware's architecture loads and whose features the probe
finds. For each blob it takes the first of them that was built. The build, the loader's table,
deploy, the manifest, bench and the tests all follow from `TARGETS` and `CPUS`.

The manifest reads this file by its path, so it imports only the standard library.
"""

from dataclasses import dataclass
from enum import IntFlag

# As mpy-cross names them, in the order of MicroPython's numbers. Firmware with 0 loads no code.
ARCHITECTURES = (
    "",
    *"x86 x64 armv6 armv6m armv7m armv7em armv7emsp armv7emdp xtensa xtensawin rv32imc".split(),
)


class Feature(IntFlag):
    """What the probe may find. `probe.c` knows each as HAS_NAME."""

    NONE = 0
    AVX2 = 1
    DSP = 2
    FPU = 4  # of single precision, and switched on
    HELIUM = 8
    MAC16 = 16  # with zero-overhead loops


@dataclass(frozen=True)
class Family:
    """CPUs that share an instruction set."""

    title: str
    architectures: tuple[str, ...]  # firmware of each also loads code for those before it
    toolchain: str  # a module in tools/toolchains


X86_64 = Family("x86-64", ("x64",), "clang")
CORTEX_M = Family("Cortex-M", ("armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"), "clang")
RISC_V = Family("rv32imc", ("rv32imc",), "clang")
XTENSA = Family("Xtensa ESP32", ("xtensawin",), "xtensa")


@dataclass(frozen=True)
class Target:
    """One way to compile the kernels. Its files are named BLOB_NAME.mpy."""

    name: str
    family: Family
    architecture: str  # the oldest that may load it
    flags: str
    needs: Feature = Feature.NONE
    only: tuple[str, ...] = ()  # the blobs that gain from it, if not all do

    @property
    def architectures(self) -> tuple[str, ...]:
        """All that may load it."""
        return self.family.architectures[self.family.architectures.index(self.architecture) :]

    def has(self, blob: str) -> bool:
        """Whether a blob is built for it."""
        return blob in self.only or not self.only


_X64 = "--target=x86_64-none-elf -O2 -fPIE"
_THUMB = "-Os -fropi -meabi gnu"
_M0 = f"--target=thumbv6m-none-eabi -mcpu=cortex-m0plus {_THUMB}"
_M4 = f"--target=thumbv7em-none-eabi -mcpu=cortex-m4 -munaligned-access {_THUMB}"
_FPU = f"{_M4} -mfpu=fpv4-sp-d16 -mfloat-abi=softfp"
# Helium's integer half, which is all that some have. The `soft` ABI would silently turn it off.
_M55 = "--target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55+nomve.fp+nofp -munaligned-access"
_MVE = f"{_M55} {_THUMB} -mfloat-abi=softfp"
# A jump table would hold addresses.
_RV32 = "--target=riscv32-none-elf -march=rv32imc -Os -mcmodel=medany -mno-relax -fno-jump-tables"

USE_FLOATS = ("detection", "float32", "maths", "postprocess")
_INT8 = ("int8", "int8_usual", "int8_rare")
_LX6 = "-O2 -DMAC16 -DXTENSA_FPU"  # the same chips have both
_MAC16_FPU = Feature.MAC16 | Feature.FPU

# In each family the fastest comes first, and the last needs no feature.
_TARGETS = (
    Target(
        "mve", CORTEX_M, "armv7m", _MVE, Feature.DSP | Feature.HELIUM, only=(*_INT8, "imaging")
    ),
    Target("fpu", CORTEX_M, "armv7m", _FPU, Feature.DSP | Feature.FPU, only=USE_FLOATS),
    Target("m4", CORTEX_M, "armv7m", f"{_M4} -mfloat-abi=soft", Feature.DSP),
    Target("m0", CORTEX_M, "armv6m", f"{_M0} -mfloat-abi=soft"),
    Target("rv32", RISC_V, "rv32imc", _RV32),
    Target("mac16", XTENSA, "xtensawin", _LX6, _MAC16_FPU, only=(*_INT8, *USE_FLOATS)),
    Target("xtensa", XTENSA, "xtensawin", "-O2"),
    Target("avx2", X86_64, "x64", f"{_X64} -mavx2", Feature.AVX2),
    # Few PCs lack AVX2. This one is made small, for a virtual board with a real one's flash.
    Target("x64", X86_64, "x64", f"{_X64} -Os"),
)
TARGETS = {target.name: target for target in _TARGETS}


@dataclass(frozen=True)
class Cpu:
    """A microcontroller's core, and what plays it for `mlcam bench` and the tests."""

    name: str
    architecture: str
    features: Feature
    emulator: str  # "unicorn" or "qemu"
    model: str  # the emulator's name for the core, or for a machine that has it
    known_as: tuple[str, ...]  # in a board's profile, as `cpu` or as `arch`

    @property
    def cycles(self) -> tuple[float, float]:
        """The fewest and the most that an instruction takes on average, in on-chip memory."""
        return _CYCLES[self.name]

    @property
    def family(self) -> Family:
        """The instruction set that it has."""
        return targets_for(self.architecture)[0].family

    def is_called(self, *names: str) -> bool:
        """Whether one of a profile's names for a CPU stands for this one."""
        return not set(map(_plain, names)).isdisjoint(map(_plain, self.known_as))

    def target(self, blob: str) -> Target:
        """The build of a blob that it runs."""
        return choose(blob, self.architecture, self.features)


_DSP_FPU = Feature.DSP | Feature.FPU

# In each architecture the plainest comes first. QEMU has no ESP32, only cores like it.
_CPUS = (
    Cpu("m0", "armv6m", Feature.NONE, "unicorn", "CORTEX_M0", ("cortex-m0", "cortex-m0+")),
    Cpu("m4", "armv7emsp", _DSP_FPU, "unicorn", "CORTEX_M4", ("cortex-m4",)),
    Cpu("m33", "armv7emsp", _DSP_FPU, "unicorn", "CORTEX_M33", ("cortex-m33",)),
    Cpu("m7", "armv7emdp", _DSP_FPU, "unicorn", "CORTEX_M7", ("cortex-m7",)),
    Cpu("m55", "armv7emdp", _DSP_FPU | Feature.HELIUM, "qemu", "mps3-an547", ("cortex-m55",)),
    Cpu("rv32", "rv32imc", Feature.NONE, "unicorn", "SIFIVE_E31", ()),
    Cpu("esp32s2", "xtensawin", Feature.NONE, "qemu", "sample_controller", ("esp32s2",)),
    Cpu("esp32", "xtensawin", _MAC16_FPU, "qemu", "de233_fpu", ("esp32", "esp32s3", "xtensa-lx6")),
)
CPUS = {cpu.name: cpu for cpu in _CPUS}

# docs/timing.md says which follow from published times, and which are guesses.
_CYCLES = {
    "m0": (1.25, 1.5),
    "m4": (1.5, 1.6),
    "m33": (1.25, 1.65),
    "m7": (0.8, 1.0),
    "m55": (1.0, 2.0),
    "rv32": (1.2, 1.6),
    "esp32s2": (1.2, 1.6),
    "esp32": (1.2, 1.6),
}


def targets_for(architecture: str, features: Feature = ~Feature.NONE) -> list[Target]:
    """What a board can run, fastest first. Without `features`, what its firmware may choose."""
    loadable = [target for target in _TARGETS if architecture in target.architectures]
    return [target for target in loadable if target.needs in features]


def choose(blob: str, architecture: str, features: Feature) -> Target:
    """The build of a blob that a board takes."""
    return next(target for target in targets_for(architecture, features) if target.has(blob))


def probe_target(architecture: str) -> Target | None:
    """The build of the probe for an architecture, if it has anything to choose between."""
    targets = targets_for(architecture)
    return targets[-1] if len(targets) > 1 else None


def find_cpu(architecture: str, *names: str) -> Cpu | None:
    """The CPU of a board: by the first of the names that is known, or else the plainest."""
    related = [cpu for cpu in _CPUS if architecture in cpu.family.architectures]
    known = {_plain(name): cpu for cpu in related for name in cpu.known_as}
    named = [known[_plain(name)] for name in names if _plain(name) in known]
    alike = [cpu for cpu in related if cpu.architecture == architecture]
    return next(iter(named + alike + related), None)


def families() -> str:
    """Those that have kernels, for a message: "A, B or C"."""
    *others, last = dict.fromkeys(target.family.title for target in _TARGETS)
    return f"{', '.join(others)} or {last}"


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace(" ", "")
