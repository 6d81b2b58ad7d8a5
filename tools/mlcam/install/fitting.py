"""Finds the fullest package that a board has room for, beside the user's files."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from host_sim.boards import Board
from host_sim.emulator.heap import Heap
from mlcam.install import installer
from mlcam.install.caches import Caches
from mlcam.install.compiling import archive, package, selection
from mlcam.install.names import ROM, is_within
from mlcam.install.plan import NoRoom, Plan

_NO_PLANNER = (
    "flash is short, so the ml package goes without its planner: deploy each model, which then"
    " loads by its stored plan"
)
_ONLY_NAMED = (
    f"{_NO_PLANNER}; deploy each script too, as it has only the postprocessors that they name"
)
_FIRMWARE_FIRST = f"{_ONLY_NAMED}; and it has no kernels for models that the firmware can run"


def with_package(
    start: Plan, board: Board, folder: str, files: dict[str, bytes], caches: Caches
) -> tuple[Plan, str]:
    """The steps for the disk, and a warning if the package is not whole.

    `files` includes those for `/rom`. Raises NoRoom where the package should be left out.
    """
    on_disk = {path: data for path, data in files.items() if not is_within(path, ROM)}
    for contents, warning in _packages(start, board, files, caches):
        for clears in (False, True):
            plan = _begin(start, caches)
            installer.add_package(plan, folder, contents, clears)
            installer.add_files(plan, on_disk | caches.within(False))
            with suppress(NoRoom):
                plan.check_space()
                return plan, warning
    # A camera can run models without the package, so there the files come first. Elsewhere, if
    # the package alone would fit, the shortage is that of the files, and is left to be reported.
    if not start.remote.facts.has_uml:
        alone = _begin(start, caches)
        installer.add_package(alone, folder, contents, clears)
        alone.check_space()
    else:
        plan.check_space()
    return plan, warning


def files_alone(start: Plan, files: dict[str, bytes], caches: Caches) -> Plan:
    """The steps for the disk, without the package."""
    plan = _begin(start, caches)
    installer.add_files(plan, files)
    return plan


def _begin(start: Plan, caches: Caches) -> Plan:
    plan = Plan(start.remote, start.replace)
    caches.claim(plan)
    installer.add_cleanup(plan)
    installer.add_drops(plan, [path for path in caches.outdated if path not in caches.fresh])
    return plan


def _packages(
    plan: Plan, board: Board, files: dict[str, bytes], caches: Caches
) -> Iterator[tuple[selection.Files, str]]:
    # The kernels must suit the CPU that is really there, whatever --board says.
    real = replace(plan.remote.facts.board(), firmware=board.firmware)
    whole = selection.for_board(package.compile_for(real.mpy_arch), real)
    yield archive.packed_for(real, whole), ""
    has_runtime = plan.remote.facts.has_uml
    real = real if has_runtime else replace(real, firmware="micropython")
    terse = selection.for_board(package.compile_for(real.mpy_arch, True), real)
    runtime = partial(selection.runtime, terse, real.mpy_arch)
    yield runtime(caches.blobs(), None), _NO_PLANNER
    deployed = [path for path in plan.record.files if _is_script(path) and path not in files]
    scripts = [plan.remote.read(path) or b"" for path in deployed]
    scripts += [data for path, data in files.items() if _is_script(path)]
    scripts = scripts or [selection.USUAL_SCRIPT]
    yield runtime(caches.blobs(), scripts), _ONLY_NAMED
    if has_runtime:
        yield runtime(caches.blobs(Heap(board).largest_free), scripts), _FIRMWARE_FIRST


def _is_script(path: str) -> bool:
    return path.lower().endswith(".py")
