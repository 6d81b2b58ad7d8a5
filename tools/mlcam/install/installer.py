"""Plans copying the package and the user's files to a board's disk, and removing them."""

import posixpath
from collections import Counter
from collections.abc import Iterable
from functools import partial
from pathlib import PurePosixPath

import ml
from mlcam.device.link import BoardError
from mlcam.device.remote import Fingerprint, Remote, write_failure
from mlcam.errors import CommandError
from mlcam.install.names import ASIDE, PACKAGE, PART, ROM, STAGING, beside, is_within
from mlcam.install.plan import Plan, Step, line
from mlcam.install.record import State
from mlcam.terminal import progress

_MARK = "_platform.mpy"  # every version of the package has this file, and no other ml does
_PACKAGE_SUFFIXES = (".mpy", ".bin")  # its modules, and the archive of the planner
_FAT_ENTRY_BYTES = 96  # in its folder, for a name of up to 26 characters


def package_folder(remote: Remote) -> str:
    """Where `import ml` will find it: in a lib folder, unless another ml would come first."""
    facts = remote.facts
    in_boot_folder = posixpath.join(facts.boot_folder, PACKAGE)
    if facts.has_uml:
        return in_boot_folder
    for entry in facts.path:
        folder = posixpath.join(facts.boot_folder, entry, PACKAGE)
        if entry.endswith("/lib") and not is_within(entry, ROM):
            return folder
        if entry == ".frozen":
            if remote.link.call("probe.is_frozen", PACKAGE):
                break
        elif any(remote.kind(folder + suffix) for suffix in ("", ".py", ".mpy")):
            break
    return in_boot_folder


def has_package(remote: Remote, folder: str) -> bool:
    """Whether a folder holds some version of this package."""
    return bool(remote.kind(f"{folder}/{_MARK}"))


def add_cleanup(plan: Plan) -> None:
    """Plan to remove the halves of files that cut commands left."""
    for part in _parts(plan):
        _add_cleanup(plan, part)


def add_package(plan: Plan, folder: str, files: dict[str, bytes], clears: bool = False) -> None:
    """Plan to make a folder hold exactly these files, all at once.

    With `clears`, what it holds is removed first, so that there need not be room for both.
    """
    remote = plan.remote
    plan.must_own(folder, remote.fingerprint(folder))
    present = remote.survey(folder)
    changed = [
        name for name in files if plan.want(f"{folder}/{name}", files[name], present.get(name))
    ]
    stale = [name for name in present if name not in files and not _is_hidden(name)]
    for name in stale:
        plan.must_own(f"{folder}/{name}", present[name])
    plan.dropped += [
        path for path in plan.record.under(folder) if posixpath.relpath(path, folder) not in files
    ]
    _add_cleanup(plan, beside(folder, ASIDE))
    if not changed and not stale:
        _add_cleanup(plan, beside(folder, STAGING))
        plan.note("unchanged", folder)
        return

    plan.record.packages = sorted({*plan.record.packages, folder})
    plan.claim_folders([folder])
    staged = remote.survey(beside(folder, STAGING))
    is_on_fat = remote.facts.is_on_fat(folder)
    if clears and present:
        clear = partial(_remove_whole, remote, folder)
        sizes = [found.size for found in present.values()] + _folder_sizes(present, is_on_fat)
        words = line("remove", f"{folder} (to make room)")
        plan.steps.append(Step(words, clear, posixpath.dirname(folder), [], sizes, True))
        for name, data in files.items():
            plan.record.adopt(f"{folder}/{name}", Fingerprint.of(data))
        present, changed = {}, list(files)
    folders = _folder_sizes(files, is_on_fat)
    plan.steps.append(
        Step(
            line("copy", folder, [len(files[name]) for name in changed]),
            partial(_install, remote, folder, files, present, staged),
            posixpath.dirname(folder),
            [len(files[name]) for name in files if name not in staged] + folders,
            [found.size for found in present.values()],
        )
    )


def add_files(plan: Plan, files: dict[str, bytes]) -> None:
    """Plan to write each file that differs from the board's."""
    remote = plan.remote
    for path, data in files.items():
        found = remote.fingerprint(path)
        if not found and remote.kind(path):
            raise CommandError(f"{path} is a folder on the board; remove or rename it")
        if not plan.want(path, data, found):
            plan.note("unchanged", path)
            continue
        step = Step(
            line("copy", path, [len(data)]),
            partial(remote.put, path, data),
            posixpath.dirname(path),
            [len(data)],
            [found.size] if found else [],
        )
        plan.steps.append(step)
        plan.claim_folders([path])


def add_drops(plan: Plan, paths: list[str]) -> None:
    """Plan to remove files that mlcam put there."""
    for path in paths:
        _add_cleanup(plan, path)
        plan.dropped.append(path)


def add_removal(plan: Plan) -> None:
    """Plan to remove from the disk all that mlcam put there, and nothing else."""
    remote, record = plan.remote, plan.record
    if record.state is not State.WHOLE:
        _recover(plan)
    for folder in record.packages:
        _add_package_removal(plan, folder)
    for volume in sorted({_absent_volume(plan, path) for path in record.files} - {""}):
        plan.note("keep", f"{volume} (not mounted; put the card in, and run this again)")
    for path in _loose_files(plan):
        if found := remote.fingerprint(path):
            if record.owns(path, found):
                plan.steps.append(Step(line("remove", path), partial(remote.remove, path)))
            else:
                plan.note("keep", f"{path} (changed on the board)")


def tidy_after_removal(plan: Plan) -> None:
    """Remove what cut deploys left, the folders that are now empty, and last the record."""
    remote, record = plan.remote, plan.record
    for folder in record.packages:
        for name in (STAGING, ASIDE):
            remote.remove(beside(folder, name))
    for part in _parts(plan):
        remote.remove(part)
    for folder in sorted(record.folders, reverse=True):
        remote.link.call("files.remove_if_empty", folder)
    is_absent = partial(_absent_volume, plan)
    record.files = {path: record.files[path] for path in filter(is_absent, record.files)}
    record.folders = list(filter(is_absent, record.folders))
    record.packages = list(filter(is_absent, record.packages))
    if record.state is State.MENDED and not record.files:
        record.state = State.WHOLE
    plan.ledger.save()


def imported_ml(remote: Remote) -> tuple[str, str]:
    """The file that `import ml` gives on the board, and its version if it is mlcam's."""
    try:
        return remote.link.call("probe.imported_ml")
    except BoardError as error:
        raise CommandError(
            f"`import ml` fails on the board with {error.reason}; run `mlcam deploy`, and if that"
            " is done, see what its boot.py does, and that its heap has room"
        ) from None


def confirm_import(remote: Remote, folder: str) -> None:
    """Fail unless a script on the freshly reset board gets this package from `import ml`."""
    remote.link.reset()
    file, version = imported_ml(remote)
    ours = posixpath.join(remote.facts.boot_folder, file) == f"{folder}/__init__.mpy"
    if not ours or version != ml.__version__:
        raise CommandError(
            f"the package is in {folder}, but `import ml` gives {file or 'another'}; remove that"
            " one, or put '' first on sys.path in boot.py"
        )


def _recover(plan: Plan) -> None:
    """Put back in a damaged record what the board shows: the package, and the files' folders."""
    remote, record, facts = plan.remote, plan.record, plan.remote.facts
    package = package_folder(remote)
    if has_package(remote, package):
        record.packages = sorted({*record.packages, package})
        for name, found in remote.survey(package).items():
            if name.endswith(_PACKAGE_SUFFIXES) and f"{package}/{name}" not in record.files:
                record.adopt(f"{package}/{name}", found)
    on_disk = [PurePosixPath(path) for path in record.files if not is_within(path, ROM)]
    folders = {str(folder) for path in on_disk for folder in path.parents}
    volumes = {"/", "/sdcard", facts.home, facts.boot_folder, *facts.mounts}
    record.folders = sorted({*record.folders, *folders} - volumes)


def _loose_files(plan: Plan) -> list[str]:
    """The recorded files that are neither in a package nor in ROMFS."""
    folders = (*plan.record.packages, ROM)
    paths = sorted(plan.record.files)
    return [path for path in paths if not any(is_within(path, each) for each in folders)]


def _parts(plan: Plan) -> list[str]:
    """Where a copy that was cut may have left its first half."""
    facts = plan.remote.facts
    folders = {facts.home, facts.boot_folder, *map(posixpath.dirname, _loose_files(plan))}
    return [posixpath.join(folder, PART) for folder in sorted(folders)]


def _absent_volume(plan: Plan, path: str) -> str:
    """The volume of a path if it is not mounted, as when the card is out, and else ""."""
    facts, top = plan.remote.facts, path.split("/")[1]
    is_there = facts.home == "/" or top in facts.root_names or is_within(path, ROM)
    return "" if is_there else f"/{top}"


def _add_cleanup(plan: Plan, leftover: str) -> None:
    remote = plan.remote
    if remote.kind(leftover):
        file = remote.fingerprint(leftover)
        sizes = [found.size for found in ([file] if file else remote.survey(leftover).values())]
        action, parent = partial(remote.remove, leftover), posixpath.dirname(leftover)
        plan.steps.append(Step(line("remove", leftover), action, parent, frees=sizes))


def _install(
    remote: Remote,
    folder: str,
    files: dict[str, bytes],
    present: dict[str, Fingerprint],
    staged: dict[str, Fingerprint],
) -> None:
    staging = beside(folder, STAGING)
    wanted = {name: Fingerprint.of(data) for name, data in files.items()}
    for name in staged.keys() - files.keys():
        remote.remove(f"{staging}/{name}")
    missing = [name for name in files if staged.get(name) != wanted[name]]
    try:
        for name in progress(missing, folder, sum(len(files[name]) for name in missing)):
            if present.get(name) == wanted[name]:
                remote.duplicate(f"{folder}/{name}", f"{staging}/{name}", wanted[name])
            else:
                remote.write(f"{staging}/{name}", files[name], f"{folder}/{name}")
        remote.link.call("files.swap", staging, folder, beside(folder, ASIDE))
    except BoardError as error:
        remote.remove(staging)
        raise write_failure(folder, error) from None


def _add_package_removal(plan: Plan, folder: str) -> None:
    remote = plan.remote
    present = {f"{folder}/{name}": found for name, found in remote.survey(folder).items()}
    ours = [path for path in present if plan.record.owns(path, present[path])]
    others = [path for path in present if path not in ours and not _is_hidden(path)]

    def remove_ours() -> None:
        for path in ours:
            remote.remove(path)
        for inner in sorted({posixpath.dirname(path) for path in ours}, reverse=True):
            remote.link.call("files.remove_if_empty", inner)

    if ours:
        action = remove_ours if others else partial(_remove_whole, remote, folder)
        plan.steps.append(Step(line("remove", folder), action))
    for path in others:
        plan.note("keep", f"{path} (not mlcam's; while it is there, {folder} hides any other ml)")


def _remove_whole(remote: Remote, folder: str) -> None:
    remote.remove(beside(folder, ASIDE))
    remote.link.call("files.swap", None, folder, beside(folder, ASIDE))


def _is_hidden(path: str) -> bool:
    """Such as what a Mac leaves on a camera's USB drive."""
    return posixpath.basename(path).startswith(".")


def _folder_sizes(files: Iterable[str], is_on_fat: bool) -> list[int]:
    """On FAT a folder is a list of its entries. On littlefs it takes two blocks."""
    counts = Counter(map(posixpath.dirname, files))
    if is_on_fat:
        return [_FAT_ENTRY_BYTES * (count + 1) for count in counts.values()]
    return [1, 1] * len(counts)
