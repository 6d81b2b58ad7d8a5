"""Writes stubs/, with which an editor completes a camera's modules, from the emulator's own.

Run it after changing what a script can see of them. A test fails until you do.
"""

import inspect
import textwrap
import types
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from host_sim.builtin import csi, image, sensor, ulab
from host_sim.builtin.image.analysis import Record
from host_sim.builtin.image.methods.base import Pixels
from host_sim.paths import STUBS

MODULES = {"csi": csi, "sensor": sensor, "image": image, "ulab": ulab}

_HEADER = "# Made from mlcam's emulator by tools/make_stubs.py. Do not edit.\n"
_INDENT = "    "
_OPERATORS = """
    init new len iter getitem setitem neg abs invert add radd sub rsub mul rmul truediv rtruediv
    pow rpow mod floordiv and or xor lt le gt ge
""".split()
_BLACK = image.Image(8, 8, image.GRAYSCALE)
# A record's fields are made with it, so a sample shows them.
_RECORDS: list[Record] = [_BLACK.find_blobs([(0, 0)])[0], _BLACK.get_statistics()]
# The module in which a script finds each class, and its name there.
_CLASSES: dict[type, tuple[str, str]] = {
    **dict.fromkeys((image.Image, Pixels), ("image", "Image")),
    **dict.fromkeys((ulab.ndarray, np.ndarray), ("ulab.numpy", "ndarray")),
    **{type(record): ("image", type(record).__name__) for record in _RECORDS},
}


def stubs() -> dict[Path, str]:
    """The text of each file."""
    files = {STUBS / "tf.pyi": _HEADER + "from ml.tf import *\n"}
    for name, module in MODULES.items():
        files |= Stub(name, module).files()
    return files


class Stub:
    """One module, as a script sees it."""

    def __init__(self, name: str, module: types.ModuleType) -> None:
        self._name, self._module = name, module
        self._imports: set[tuple[str, str]] = set()

    def files(self) -> dict[Path, str]:
        """The stub, and those of the modules inside this one."""
        names = getattr(self._module, "__all__", None) or self._own_functions()
        files: dict[Path, str] = {}
        lines = []
        for name in sorted(names):
            value = getattr(self._module, name)
            if inspect.ismodule(value):
                files |= Stub(f"{self._name}.{name}", value).files()
                lines.append(f"from . import {name} as {name}")
            else:
                lines += self._member(name, value)
        if self._module is image:
            lines += [line for record in _RECORDS for line in self._record(record)]
        imports = [f"from {home} import {name}" for home, name in sorted(self._imports)]
        stem = STUBS.joinpath(*self._name.split("."))
        path = stem / "__init__.pyi" if files else stem.with_suffix(".pyi")
        return files | {path: _HEADER + "\n".join([*imports, "", *lines, ""])}

    def _own_functions(self) -> list[str]:
        functions = inspect.getmembers(self._module, inspect.isfunction)
        return [n for n, f in functions if n[0] != "_" and f.__module__ == self._module.__name__]

    def _member(self, name: str, value: object) -> list[str]:
        if isinstance(value, type):
            return self._class(name, value)
        if isinstance(value, property) and value.fget:
            return [f"{name}: {self._type(typing.get_type_hints(value.fget).get('return', Any))}"]
        if callable(value):
            return self._function(name, value)
        return [f"{name}: {self._type(type(value))}"]

    def _class(self, name: str, kind: type) -> list[str]:
        ours = [base for base in kind.__mro__ if base not in (object, np.ndarray)]
        members = {key: value for base in reversed(ours) for key, value in vars(base).items()}
        body = _docstring(kind)
        for key in _visible(kind, members):
            value = members.get(key)
            if inspect.isroutine(value) or isinstance(value, property):
                body += self._member(key, getattr(kind, key))
            else:  # it is NumPy's own
                body.append(f"{key}: {self._type(Any)}")
        return [f"class {name}:", *_indented(body)]

    def _record(self, record: Record) -> list[str]:
        body = _docstring(type(record))
        body += [f"{name}: {self._type(type(value))}" for name, value in record.fields.items()]
        body += self._function("__getitem__", Record.__getitem__)
        return [f"class {type(record).__name__}:", *_indented(body)]

    def _function(self, name: str, function: Callable[..., object]) -> list[str]:
        signature, hints = inspect.signature(function), typing.get_type_hints(function)
        parameters = [
            each.replace(
                annotation=_Text(self._type(hints[each.name]))
                if each.name in hints
                else each.empty,
                default=each.default if _is_plain(each.default) else _Text("..."),
            )
            for each in signature.parameters.values()
        ]
        returned = hints.get("return", Any)
        if returned is Any and self._name.startswith("ulab"):  # an array, or perhaps a number
            returned = ulab.ndarray | Any
        result = _Text(self._type(returned))
        line = f"def {name}{signature.replace(parameters=parameters, return_annotation=result)}:"
        return [line, *_indented(_docstring(function) or ["..."])]

    def _type(self, hint: Any) -> str:
        """An annotation in a script's names. What only the emulator has becomes Any."""
        origin, parts = typing.get_origin(hint), typing.get_args(hint)
        if hint is None or hint is type(None):
            return "None"
        if hint is ...:
            return "..."
        if isinstance(hint, list):
            return f"[{', '.join(map(self._type, hint))}]"
        if origin in (typing.Union, types.UnionType):
            return " | ".join(map(self._type, parts))
        if origin:
            return f"{self._type(origin)}[{', '.join(map(self._type, parts))}]"
        home, name = _CLASSES.get(hint) or (hint.__module__, hint.__name__)
        if hint not in _CLASSES and home not in ("builtins", "typing", "collections.abc"):
            home, name = "typing", "Any"
        if home == "builtins" and name in getattr(self._module, "__all__", ()):
            self._imports.add((home, f"{name} as _{name}"))  # as ulab.numpy has a `float`
            return f"_{name}"
        if home not in ("builtins", self._name):
            self._imports.add((home, name))
        return name


class _Text(str):
    """Source code, which a signature prints as it is."""

    def __repr__(self) -> str:
        return str(self)


def _visible(kind: type, members: dict[str, object]) -> Iterator[str]:
    listed = dir(ulab.numpy.zeros(1)) if kind is ulab.ndarray else members
    yield from sorted(name for name in listed if name[0] != "_")
    yield from (f"__{name}__" for name in _OPERATORS if f"__{name}__" in members)
    if kind is ulab.ndarray:
        yield "__len__"


def _is_plain(default: object) -> bool:
    return default is inspect.Parameter.empty or isinstance(default, int | float | str | None)


def _docstring(value: object) -> list[str]:
    text = inspect.cleandoc(value.__doc__ or "")
    return f'"""{text}"""'.splitlines() if text else []


def _indented(lines: list[str]) -> list[str]:
    return textwrap.indent("\n".join(lines), _INDENT).splitlines()


def main() -> None:
    """Write every stub."""
    for path, text in stubs().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
