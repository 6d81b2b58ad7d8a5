"""Gathers the user's files for a board: scripts, models, and the labels that go with them."""

import argparse
import ast
import errno
import os
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from host_sim.boards import Board
from host_sim.emulator.scripts import parse
from host_sim.text import decode
from ml import tflite
from ml.model.labels import locate
from ml.model.loader import plan_path
from ml.source import Source
from mlcam.errors import CommandError
from mlcam.formats import c_array, labels
from mlcam.install import romimage, stored
from mlcam.install.compiling import npu
from mlcam.terminal import warn

MAX_FILE_BYTES = 256 * 2**20
_SHARED_LABELS = "labels.txt"
_CLUTTER = ("__pycache__", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Item:
    """A file on the PC, and the name that it is to have on the board."""

    name: str
    path: Path
    data: bytes

    @property
    def is_model(self) -> bool:
        """Judged by its name, so that a damaged model is still checked."""
        return is_model(self.name)


def is_model(name: str) -> bool:
    """Whether a file is named as a model is."""
    return posixpath.splitext(name)[1].lower() in (".tflite", ".lite")


def add_compile_option(parser: argparse.ArgumentParser) -> None:
    """Declare --no-compile."""
    parser.add_argument(
        "--no-compile", action="store_true", help="do not compile models for the board's NPU"
    )


def gather(paths: Iterable[Path], labels_file: Path | None = None) -> list[Item]:
    """The named files, each model's labels, and the contents of folders under their own name.

    A named C array becomes its model. `labels_file` holds the labels of the only named model.
    """
    items: dict[str, Item] = {}
    for path in paths:
        name = Path(os.path.abspath(path)).name
        found = _folder(path, f"{name}/") if path.is_dir() else _named(name, path, labels_file)
        for item in found:
            first = items.setdefault(item.name, item)
            if first.data != item.data:
                raise CommandError(
                    f"{first.path} and {item.path} would both be {item.name} on the board;"
                    " rename one"
                )
    return [*items.values(), *_labels_for_scripts(items), *_written_labels(items, labels_file)]


def folder_files(folder: Path) -> list[Item]:
    """The contents of a folder, without hidden files."""
    return list(_folder(folder, ""))


def lacks_module(items: list[Item], module: str) -> bool:
    """Whether one of the scripts imports a module that is not among the files."""
    own = (f"{module}.py", f"{module}.mpy")
    if any(item.name.removeprefix("lib/") in own for item in items):
        return False
    return any(module in _imports(item) for item in items if item.path.suffix.lower() == ".py")


def for_npu(items: list[Item], board: Board) -> list[Item]:
    """With each model compiled for the board's accelerator, where mlcam can do that."""
    return [
        replace(item, data=npu.prepare(item.path, item.data, board)) if item.is_model else item
        for item in items
    ]


def without_plans(items: list[Item]) -> list[Item]:
    """Less the stored plans that lie beside their models, which may be out of date."""
    names = {plan_path(item.name) for item in items if item.is_model}
    return [item for item in items if not (item.name in names and stored.is_plan(item.data))]


def with_plans(items: list[Item]) -> list[Item]:
    """With a new stored plan beside each model, unless another file has that name."""
    files = {item.name: item for item in without_plans(items)}
    for model in items:
        name = plan_path(model.name)
        if model.is_model and name not in files and (data := stored.make(model.data)):
            files[name] = Item(name, model.path, data)
    return list(files.values())


def planned_rom_image(items: list[Item], board: Board) -> bytes:
    """`rom_image`, with the models' stored plans if there is room for them."""
    with suppress(CommandError):
        return rom_image(with_plans(items), board)
    image = rom_image(without_plans(items), board)
    warn(f"the ROMFS of {board.name} has no room for stored plans, so loads will be slower")
    return image


def rom_image(items: list[Item], board: Board) -> bytes:
    """A ROMFS image of the files, which fits the board."""
    if not board.romfs:
        raise CommandError(f"{board.name} has no ROMFS; `mlcam deploy` puts models on its disk")
    image = romimage.build({item.name: item.data for item in items}, board.romfs.alignment)
    if len(image) > board.romfs.size:
        raise CommandError(
            f"the image takes {len(image):,} bytes, and the ROMFS of {board.name} holds"
            f" {board.romfs.size:,}; leave some files out"
        )
    return image


def _imports(script: Item) -> set[str | None]:
    try:
        nodes = list(ast.walk(parse(decode(script.data), script.name)))
    except (SyntaxError, ValueError):
        return set()  # the board will say what is wrong with it
    plain = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    return plain | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}


def _item(name: str, path: Path) -> Item:
    size = path.stat().st_size
    if not path.is_file() or size > MAX_FILE_BYTES:
        raise CommandError(f"{path} is not a file of at most {MAX_FILE_BYTES >> 20} MiB")
    try:
        name.encode()
    except UnicodeEncodeError:
        raise CommandError(f"the name {os.fsencode(name)!r} is not UTF-8; rename it") from None
    return Item(name, path, path.read_bytes())


def _folder(folder: Path, prefix: str) -> Iterator[Item]:
    if prefix.count("/") > romimage.MAX_DEPTH:
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), str(folder))
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in _CLUTTER:
            continue
        if path.is_dir():
            yield from _folder(path, f"{prefix}{path.name}/")
        else:
            yield _item(prefix + path.name, path)


def _named(name: str, path: Path, labels_file: Path | None) -> Iterator[Item]:
    item = _item(name, path)
    if c_array.is_c(path):
        with suppress(c_array.NoModel):
            item = Item(c_array.model_name(name), path, c_array.read(path))
    yield item
    if item.is_model and not labels_file and (found := _labels_of(item)):
        path = Path(found)
        # Two models may each come with a labels.txt, so that one takes its model's name.
        shared = path.name.lower() == _SHARED_LABELS
        yield _item(_labels_name(item) if shared else path.name, path)


def _written_labels(items: dict[str, Item], labels_file: Path | None) -> Iterator[Item]:
    """The plain .txt, for labels that are in the given file or inside their model."""
    models = [item for item in items.values() if item.is_model]
    if labels_file and len(models) != 1:
        raise CommandError(f"--labels is for one model, and there are {len(models)}; give one")
    taken = {name.lower() for name in items}
    for model in models:
        name, graph = _labels_name(model), _graph(model)
        if labels_file and name.lower() in taken:
            raise CommandError(f"{name} and --labels both give labels to {model.name}; drop one")
        if graph and name.lower() not in taken and (labels_file or not labels.beside(graph)):
            found = labels.for_use(graph, labels_file)
        else:
            found = labels.Labels(labels.read(labels_file), labels_file) if labels_file else None
        if found:
            yield Item(name, found.path, found.as_text())


def _labels_for_scripts(items: dict[str, Item]) -> list[Item]:
    """A labels.txt that took its model's name also keeps its own, if a script opens it by that."""
    scripts = [item.data for item in items.values() if item.name.endswith(".py")]
    renamed = {
        item.path: replace(item, name=item.path.name)
        for item in items.values()
        if "/" not in item.name and item.path.name not in items and not item.is_model
    }
    if len(renamed) == 1 and any(_SHARED_LABELS.encode() in text.lower() for text in scripts):
        return list(renamed.values())
    return []


def _labels_name(model: Item) -> str:
    return posixpath.splitext(model.name)[0] + ".txt"


def _labels_of(model: Item) -> str | None:
    graph = _graph(model)
    return labels.beside(graph) if graph else locate(str(model.path), (), False)


def _graph(model: Item) -> tflite.Graph | None:
    """None for a model that is compiled for an NPU, or will be refused later."""
    try:
        return tflite.read(Source.of(model.data, str(model.path)))
    except ValueError:
        return None
