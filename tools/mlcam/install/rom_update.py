"""Plans a change to what is in a board's `/rom`."""

from host_sim.boards import Board
from mlcam.device.remote import Fingerprint, Remote
from mlcam.errors import CommandError
from mlcam.install import rom, romimage
from mlcam.install.names import ROM
from mlcam.install.plan import Plan, Step, line
from mlcam.install.rom import Partition
from mlcam.terminal import warn


def add_update(
    plan: Plan,
    files: dict[str, bytes],
    board: Board,
    remove: bool = False,
    caches: dict[str, bytes] | None = None,
) -> None:
    """Plan to merge files into `/rom`, or to remove ours, and to mend a write that was cut.

    `caches` are stored plans, which go in too if there is room.
    """
    partition = Partition(plan.remote)
    was_cut = partition.was_cut(plan.record.rom_write)
    old = _saved_image(plan) if was_cut else partition.read()
    if not was_cut:
        plan.record.rom_write = None
    elif old:
        plan.note("restore", f"{ROM} from {rom.saved_path(Fingerprint.of(old).digest)}")

    before = _contents(old, plan.replace)
    alignment = partition.as_profile(board).alignment
    if caches and len(romimage.build(before | files | caches, alignment)) > partition.size:
        warn(f"{ROM} has no room for stored plans, so its models will load without them")
    elif caches:
        files = files | caches
    after = _without_ours(plan, before) if remove else _merged(plan, before, files)
    # An image from `mpremote romfs` may hold the right bytes in the wrong places.
    unaligned = romimage.unaligned(old, alignment) if before else []
    will_do = after == before and files.keys().isdisjoint(unaligned)
    if will_do and not was_cut:
        return
    new = old if old and will_do else romimage.build(after, alignment)
    if len(new) > partition.size:
        raise CommandError(
            f"{ROM} would take {len(new):,} bytes, and its partition holds {partition.size:,};"
            " deploy without --rom, or make a smaller image with `mlcam pull` and `mlcam romfs`"
        )

    def write() -> None:
        partition.rewrite(old, new, plan.ledger)
        _confirm_mount(plan.remote, after)

    plan.steps.append(Step(line("write", ROM, [len(new)]), write))


def _saved_image(plan: Plan) -> bytes:
    write = plan.record.rom_write
    assert write
    image = rom.saved_copy(write.old) if write.old else b""
    if image is None and not plan.replace:
        raise CommandError(
            f"a write of {ROM} was cut, and the copy {rom.saved_path(write.old)} is not on this"
            " PC; deploy from the PC that has it, or give --replace to start with an empty one"
        )
    return image or b""


def _contents(image: bytes, replace: bool) -> romimage.Files:
    try:
        return romimage.read(image) if image else {}
    except romimage.DamagedImage as error:
        if replace:
            return {}
        raise CommandError(
            f"the image behind {ROM} is damaged: {error}; give --replace to start a new one"
        ) from None


def _merged(plan: Plan, before: romimage.Files, files: dict[str, bytes]) -> romimage.Files:
    for name, data in files.items():
        found = Fingerprint.of(before[name]) if name in before else None
        if plan.want(f"{ROM}/{name}", data, found):
            plan.note("add", f"{ROM}/{name} ({len(data):,} bytes)")
        else:
            plan.note("unchanged", f"{ROM}/{name}")
    return before | files


def _without_ours(plan: Plan, before: romimage.Files) -> romimage.Files:
    after = dict(before)
    for name, data in before.items():
        if plan.record.owns(f"{ROM}/{name}", Fingerprint.of(data)):
            plan.note("remove", f"{ROM}/{name}")
            del after[name]
    return after


def _confirm_mount(remote: Remote, files: romimage.Files) -> None:
    remote.link.reset()
    expected = {name for name in files if not name.endswith("/")}
    if set(remote.link.call("files.walk", ROM)) != expected:
        raise CommandError(
            f"the image was written, but {ROM} does not show its files; unplug the board,"
            " and plug it in again"
        )
