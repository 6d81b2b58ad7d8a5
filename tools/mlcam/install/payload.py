"""Gathers the user's files for a board: scripts, models, and the labels that go with them."""

import argparse
import errno
import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from host_sim.boards import Board
from ml import tflite
from ml.model import labels
from ml.source import Source
from mlcam.errors import CommandError
from mlcam.install import npu, romimage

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
        return self.path.suffix.lower() in (".tflite", ".lite")


def add_compile_option(parser: argparse.ArgumentParser) -> None:
    """Declare --no-compile."""
    parser.add_argument(
        "--no-compile", action="store_true", help="do not compile models for the board's NPU"
    )


def gather(paths: Iterable[Path]) -> list[Item]:
    """The named files, each model's labels, and the contents of folders under their own name."""
    items: dict[str, Item] = {}
    for path in paths:
        name = Path(os.path.abspath(path)).name
        found = _folder(path, f"{name}/") if path.is_dir() else _with_labels(_item(name, path))
        for item in found:
            first = items.setdefault(item.name, item)
            if first.data != item.data:
                raise CommandError(
                    f"{first.path} and {item.path} would both be {item.name} on the board;"
                    " rename one"
                )
    return [*items.values(), *_labels_for_scripts(items)]


def folder_files(folder: Path) -> list[Item]:
    """The contents of a folder, without hidden files."""
    return list(_folder(folder, ""))


def for_npu(items: list[Item], board: Board) -> list[Item]:
    """With each model compiled for the board's accelerator, where mlcam can do that."""
    return [
        replace(item, data=npu.prepare(item.path, item.data, board)) if item.is_model else item
        for item in items
    ]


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


def _with_labels(item: Item) -> Iterator[Item]:
    yield item
    if item.is_model and (found := _labels_of(item)):
        path = Path(found)
        # Two models may each come with a labels.txt, so that one takes its model's name.
        shared = path.name.lower() == _SHARED_LABELS
        yield _item(posixpath.splitext(item.name)[0] + ".txt" if shared else path.name, path)


def _labels_for_scripts(items: dict[str, Item]) -> list[Item]:
    """A labels.txt that took its model's name also keeps its own, if a script opens it by that."""
    scripts = [item.data for item in items.values() if item.name.endswith(".py")]
    renamed = {
        item.path: replace(item, name=item.path.name)
        for item in items.values()
        if "/" not in item.name and item.path.name not in items
    }
    if len(renamed) == 1 and any(_SHARED_LABELS.encode() in text.lower() for text in scripts):
        return list(renamed.values())
    return []


def _labels_of(model: Item) -> str | None:
    from ml.preprocessing.inputs import infer_layout

    try:
        graph = tflite.read(Source.of(model.data))
    except ValueError:
        return labels.locate(str(model.path), (), False)  # compiled for an NPU, or refused later
    shapes = tuple(graph.tensors[index].shape for index in graph.outputs)
    layouts = [infer_layout(graph.tensors[index].shape) for index in graph.inputs]
    return labels.locate(str(model.path), shapes, "NCHW" in layouts)
