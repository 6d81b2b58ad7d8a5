"""What a script is given as a module: a view of one of ours, or a stand-in of the user's."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from host_sim.builtin import not_emulated

SUPPLY_IT = "supply a stand-in with --modules DIR, or with modules={...} in a test"


class Facade(ModuleType):
    """One run's view of a module of the host's. What a script sets on it ends with the run."""

    def __init__(self, name: str, real: ModuleType) -> None:
        super().__init__(name)
        self.__real = real

    def __dir__(self) -> list[str]:
        public = getattr(self.__real, "__all__", None) or dir(self.__real)
        return sorted({name for name in (*public, *vars(self)) if name[0] != "_"})

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return dir(self)
        listed = getattr(self.__real, "__all__", None)
        is_public = name in listed if listed else name[0] != "_"
        if not is_public:
            if name[0] != "_" and "__getattr__" in vars(self.__real):
                return self.__real.__getattr__(name)  # it may have more to say
            if name != "__version__" or not hasattr(self.__real, name):
                raise AttributeError(f"{not_emulated(self.__name__, name)}; {SUPPLY_IT}")
        value = getattr(self.__real, name)
        if isinstance(value, ModuleType):
            value = Facade(f"{self.__name__}.{name}", value)
        setattr(self, name, value)
        return value


class StandIn(ModuleType):
    """A user's object as a module. What it lacks comes from ours of that name, if there is one."""

    def __init__(self, name: str, theirs: object, ours: ModuleType | None) -> None:
        super().__init__(name)
        self.__layers = [theirs] if ours is None else [theirs, ours]

    def __dir__(self) -> list[str]:
        names = {name for layer in self.__layers for name in dir(layer)} | vars(self).keys()
        return sorted(name for name in names if not name.startswith("_"))

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return dir(self)
        theirs, bottom = self.__layers[0], self.__layers[-1]
        return getattr(theirs if hasattr(theirs, name) else bottom, name)


class StandIns:
    """The user's own modules: objects by their full names, or the files of a folder."""

    def __init__(self, given: Mapping[str, object] | str | os.PathLike[str] | None) -> None:
        self._objects = given if isinstance(given, Mapping) else {}
        self._folder = None if given is None or isinstance(given, Mapping) else Path(given)
        if self._folder and not self._folder.is_dir():
            raise ValueError(f"{given} is not a folder; give the one that holds your stand-ins")
        for name, theirs in self._objects.items():
            if isinstance(theirs, str | dict):
                raise TypeError(
                    f"the stand-in for {name} is a {type(theirs).__name__}; give an object with "
                    "attributes, such as a module, a SimpleNamespace or a Mock"
                )

    def find(self, name: str) -> object | Path | None:
        """The object or the source file for a module. A package may be only implied."""
        if name in self._objects:
            return self._objects[name]
        is_package = any(other.startswith(f"{name}.") for other in self._objects)
        if self._folder:
            stem = self._folder.joinpath(*name.split("."))
            for file in (stem / "__init__.py", stem.with_suffix(".py")):
                if file.is_file():
                    return file
            is_package = any(stem.glob("*.py"))
        return ModuleType(name) if is_package else None
