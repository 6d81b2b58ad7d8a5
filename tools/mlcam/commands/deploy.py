"""`mlcam deploy`: put the package, models and scripts on a board."""

import argparse
import posixpath
from dataclasses import replace
from pathlib import Path

from host_sim.boards import Board, load_board
from mlcam.analysis import suitability
from mlcam.device import ports
from mlcam.device.facts import Facts
from mlcam.device.link import Link
from mlcam.device.remote import Remote
from mlcam.errors import CommandError
from mlcam.formats.labels import add_labels_option
from mlcam.install import caches, fitting, installer, names, payload, rom_update
from mlcam.install.compiling import package
from mlcam.install.names import ROM
from mlcam.install.plan import NoRoom, Plan
from mlcam.install.record import State
from mlcam.install.rom import Partition
from mlcam.terminal import warn

_STARTUP_SCRIPTS = ("boot.py", "main.py")  # a board looks for them in its boot folder alone


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    what = parser.add_mutually_exclusive_group().add_argument
    what(
        "files", nargs="*", default=[], type=Path, metavar="FILE", help="models, scripts, folders"
    )
    what("--remove", action="store_true", help="take away all that mlcam put on the board")
    ports.add_port_option(parser)
    where = parser.add_mutually_exclusive_group().add_argument
    where("--rom", action="store_true", help="add the files to /rom, where models cost no RAM")
    where("--to", default="", metavar="FOLDER", help="on the board (default: its boot folder)")
    add = parser.add_argument
    add("--board", help="the profile to check models against (default: ask the board)")
    add("--replace", action="store_true", help="overwrite files that mlcam did not put there")
    add("--dry-run", action="store_true", help="print the plan, and change nothing")
    add("--no-check", action="store_true", help="copy models that `mlcam check` refuses")
    add_labels_option(parser)
    payload.add_compile_option(parser)


def run(args: argparse.Namespace) -> None:
    """Work out every step, then take them."""
    items = payload.without_plans(payload.gather(args.files, args.labels))
    chosen = load_board(args.board) if args.board else None
    with Link(ports.choose(args.port, chosen)) as link:
        remote = Remote(link)
        board = remote.facts.board(chosen)
        kind = " (a virtual board, on this PC)" if remote.facts.is_virtual else ""
        print(f"{board.title or board.name}{kind} on {link.port}, {remote.facts.firmware}")
        plan = Plan(remote, args.replace)
        if args.remove:
            _remove(plan, board, args.dry_run)
        else:
            _deploy(plan, board, items, args)


def _deploy(plan: Plan, board: Board, items: list[payload.Item], args: argparse.Namespace) -> None:
    remote, facts = plan.remote, plan.remote.facts
    if plan.record.state is State.DAMAGED:
        warn(_damage(plan))
    if args.rom:
        board = replace(board, romfs=Partition(remote).as_profile(board))
    if args.rom and not args.no_compile:
        items = payload.for_npu(items, board)
    on_disk, in_rom = _destinations(items, facts, args)

    folder, obstacle = installer.package_folder(remote), facts.package_obstacle
    has_package, shortfall = not obstacle, ""
    if payload.lacks_module(items, names.TF) and not facts.has_own_tf:
        on_disk[names.beside(folder, f"{names.TF}.mpy")] = package.compile_tf()
    plans = caches.Caches()
    if not obstacle:
        files = on_disk | {f"{ROM}/{name}": data for name, data in in_rom.items()}
        plans = caches.survey(plan, files)
        try:
            plan, shortfall = fitting.with_package(plan, board, folder, files, plans)
        except NoRoom as error:
            if not (items or plan.record.rom_write):
                raise
            has_package = installer.has_package(remote, folder)
            obstacle = _no_room_for_package(error, has_package or facts.has_uml)
    if obstacle:  # new plans would not suit whatever package the board keeps
        plans.fresh.clear()
        plan = fitting.files_alone(plan, on_disk, plans)

    for item in items:
        if item.is_model and not args.no_check:
            print(suitability.verdict(item, board, args.rom, None if has_package else obstacle))
    for_rom = {posixpath.relpath(path, ROM): data for path, data in plans.within(True).items()}
    if args.rom or for_rom or plan.record.rom_write:
        rom_update.add_update(plan, in_rom, board, caches=for_rom)
    plan.check_space()
    if obstacle:
        warn(f"copying models and scripts only: {obstacle}")
    elif warning := package.missing_kernels(board.mpy_arch) or shortfall:
        warn(warning)
    if _carry_out(plan, args.dry_run) and not obstacle:
        installer.confirm_import(remote, folder)
        print(f"`import ml` on the board gives mlcam's, from {folder}")


def _no_room_for_package(error: NoRoom, has_an_ml: bool) -> str:
    result = ", so the board keeps the ml that it has" if has_an_ml else ""
    return (
        f"the ml package does not fit ({error.shortage}){result};"
        " to add the package, put a card in or free some space, and deploy again"
    )


def _remove(plan: Plan, board: Board, dry_run: bool) -> None:
    installer.add_removal(plan)
    if plan.record.under(ROM) or plan.record.rom_write:
        rom_update.add_update(plan, {}, board, remove=True)
    if _carry_out(plan, dry_run):
        installer.tidy_after_removal(plan)
    if plan.record.state is State.DAMAGED:
        raise CommandError(f"{_damage(plan)}, and --remove then takes them away")


def _damage(plan: Plan) -> str:
    return (
        f"{plan.ledger.path} was damaged, so the board may hold files of mlcam's that it does not"
        " list; deploying them again with --replace adopts them"
    )


def _destinations(
    items: list[payload.Item], facts: Facts, args: argparse.Namespace
) -> tuple[dict[str, bytes], dict[str, bytes]]:
    """Files for the disk by their paths, and files for ROMFS by their names in it."""
    folder = names.absolute(args.to.removeprefix(":"), facts)
    if names.is_within(folder, ROM):
        raise CommandError(f"{ROM} is read-only; give --rom in place of --to")
    on_disk, in_rom = {}, {}
    for item in items:
        if args.rom and item.name not in _STARTUP_SCRIPTS:
            in_rom[item.name] = item.data
        else:
            on_disk[posixpath.join(folder, item.name)] = item.data
    names.check([*on_disk, *(f"{ROM}/{name}" for name in in_rom)], facts)
    return on_disk, in_rom


def _carry_out(plan: Plan, dry_run: bool) -> bool:
    if dry_run:
        print(*(step.line for step in plan.steps), "Dry run: nothing was changed.", sep="\n")
        return False
    plan.perform()
    if plan.record.state is not State.DAMAGED and not any(step.action for step in plan.steps):
        print("Nothing to do: the board is up to date.")
    return True
