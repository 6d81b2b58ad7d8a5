"""A run's own modules and builtins. Nothing here touches the host's `sys.modules`."""

import builtins
import importlib
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from host_sim.backend.host import Host
from host_sim.builtin import not_emulated
from host_sim.builtin.core.array import Bytearray
from host_sim.emulator import scripts
from host_sim.emulator.facades import SUPPLY_IT, Facade, StandIn, StandIns
from host_sim.emulator.release import UP_TO_4_7
from host_sim.emulator.timeline import EndOfRun
from host_sim.paths import ML

if TYPE_CHECKING:
    from host_sim.emulator.session import Session


def _within(package: str, names: str) -> dict[str, str]:
    return {name: f"{package}.{name}" for name in names.split()}


_BORROWED = "cmath collections errno hashlib heapq math re".split()
_CORE = "array binascii gc io json micropython os random struct sys time"
_EVERY_BOARD = {
    **{name: name for name in _BORROWED},
    **_within("host_sim.builtin.core", _CORE),
    **_within("host_sim.builtin.hardware", "machine"),
    **_within("host_sim.builtin.cameras", "mlcam_input"),
}
_OPENMV = {
    **_within("host_sim.builtin", "audio csi image omv sensor ulab uml"),
    **_within("host_sim.builtin.hardware", "pyb"),
}
# A file of the user's with one of these names comes first: many projects bring their own copy.
_LIBRARIES = {
    **_within("host_sim.builtin", "asyncio"),
    **_within("host_sim.builtin.core", "select"),
    **_within("host_sim.builtin.frozen", "logging micro_speech pid rpc vl53l1x"),
    **_within("host_sim.builtin.net", "mqtt network ntptime requests socket ssl umqtt"),
    **_within("host_sim.builtin.output", "display gif lcd mjpeg"),
}
_SOME_OPENMV = ("audio", "pyb")
# A profile lists those that it has.
_DRIVERS = _within("host_sim.builtin.cameras", "acamera camera jpeg")
_NOT_EMULATED = """
    _thread aioble aiohttp apds9960 ble_advertising bluetooth bmi270 bmm150 bno055 btree buzzer
    cpufreq crc cryptolib deflate dht ds18x20 esp esp32 espnow fir framebuf gt911 hts221 imu lora
    lps22h lsm6dsox lsm9ds1 microdot mimxrt mip modbus mutex neopixel onewire openamp pca9674a
    platform protocol rp2 rtsp senml ssd1306 ssd1351 stm tb6612 tls tof tv uctypes uping vfs
    webrepl websocket zlib
""".split()


class Importer:
    """Answers `import` as the board would: its firmware first, then the user's files."""

    def __init__(self, session: "Session", stand_ins: StandIns) -> None:
        self._session = session
        self.modules: dict[str, Any] = {}
        self.scripts = scripts.Scripts()
        self._stand_ins = stand_ins
        self._builtins = ModuleType("builtins")
        vars(self._builtins).update(
            vars(builtins),
            __import__=self._import_for_script,
            open=session.files.open,
            print=self._print,
            exit=sys.exit,  # CPython's two would close the host's standard input
            quit=sys.exit,
            # MicroPython's compiler knows these two without an import.
            const=lambda value: value,
            micropython=self._built_in("micropython"),
            **{scripts.END: EndOfRun, scripts.TURN: session.timeline.turn},
        )
        # The package says for itself what it takes of the heap.
        self._ml_builtins = vars(self._builtins) | {"__import__": self._import_for_ml}
        vars(self._builtins).update(bytearray=Bytearray)

    def run(self, source: str | bytes, filename: str) -> None:
        """Run a script as `__main__`."""
        main = self.modules["__main__"] = ModuleType("__main__")
        vars(main).update(__builtins__=vars(self._builtins), __file__=Path(filename).name)
        exec(self.scripts.compile(source, filename), vars(main))

    def close(self) -> None:
        """Drop the script's globals, so that its models do not wait for the host's collector."""
        if "__main__" in self.modules:
            vars(self.modules["__main__"]).clear()

    def load(self, name: str) -> Any:
        """The run's module of that full name."""
        if name in self.modules:
            return self.modules[name]
        parent_name, _, leaf = name.rpartition(".")
        if not parent_name:
            return self._load_top(name)
        parent = self.load(parent_name)
        if name not in self.modules and not self._load_from(parent, name):
            raise _missing(name)
        setattr(parent, leaf, self.modules[name])
        return self.modules[name]

    def _load_top(self, name: str) -> Any:
        if name == "builtins":
            return self._builtins
        if name == "ml":
            return self._load_ml(name)
        if module := self._load_stand_in(name) or self._built_in(name):
            return self.modules.setdefault(name, module)
        if name[:1] == "u" and name[1:] in _EVERY_BOARD:
            return self.load(name[1:])
        for folder in self.load("sys").path:
            if module := self._load_users(name, folder):
                return module
        if module := _library(name):
            return self.modules.setdefault(name, module)
        if name[:1] == "u" and name[1:] in _LIBRARIES:
            return self.load(name[1:])
        if name == "csi" and self._session.stock in UP_TO_4_7:
            raise _missing(name, "firmware up to 4.7 has only sensor; use that, or --stock 5.0")
        if name == "tf":  # which `mlcam deploy` adds
            return self.modules.setdefault(name, self.load("ml.tf"))
        lack = f"the firmware of {self._session.board.name} lacks it"
        if name in _OPENMV:
            raise _missing(name, lack)
        if name in _DRIVERS:
            raise _missing(
                name, f"{lack}; choose an ESP32 camera with --board, or use mlcam_input"
            )
        if name.removeprefix("u") in _NOT_EMULATED or name in _NOT_EMULATED:
            raise _missing(name, f"it is part of the firmware, but not emulated; {SUPPLY_IT}")
        raise _missing(name)

    def _built_in(self, name: str) -> Facade | None:
        if not self._has(name):
            return None
        return Facade(name, importlib.import_module((_EVERY_BOARD | _OPENMV | _DRIVERS)[name]))

    def _has(self, name: str) -> bool:
        board = self._session.board
        if name == "csi" and self._session.stock in UP_TO_4_7:
            return False
        if name in _DRIVERS:
            return name in board.modules
        if name in _SOME_OPENMV and name not in board.modules:
            if not self._session.board_was_named:
                self._session.warn(f"{board.name} has no {name}; choose a --board that has it")
            return not self._session.board_was_named
        return name in _EVERY_BOARD or (board.is_openmv and name in _OPENMV)

    def _load_from(self, parent: Any, name: str) -> Any:
        if self._load_stand_in(name):
            return self.modules[name]
        if isinstance(parent, Facade | StandIn):
            child = getattr(parent, name.rpartition(".")[2], None)
            return isinstance(child, ModuleType) and self.modules.setdefault(name, child)
        if not hasattr(parent, "__path__"):
            return None
        if name.startswith("ml."):
            return self._load_ml(name)
        return self._load_users(name, parent.__path__)

    def _load_stand_in(self, name: str) -> StandIn | None:
        theirs, code = self._stand_ins.find(name), None
        if theirs is None:
            return None
        if isinstance(theirs, Path):
            file, theirs = theirs, ModuleType(name)
            code = self.scripts.compile(file.read_bytes(), str(file))
            importing = {"__import__": self._import_for_stand_in}
            vars(theirs).update(__builtins__=vars(self._builtins) | importing, __file__=str(file))
            if file.stem == "__init__":
                vars(theirs).update(__path__=name)
        module = StandIn(name, theirs, ours=self._built_in(name) or _library(name))
        return self._execute(module, code, vars(theirs) if code else {})

    def _load_ml(self, name: str) -> Any:
        stem = ML.joinpath(*name.split(".")[1:])
        file = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
        if not file.is_file():
            return None
        self._session.heap.add_module(name)
        code = _compiled(file, file.stat().st_mtime_ns)
        names: dict[str, Any] = {"__builtins__": self._ml_builtins, "__file__": str(file)}
        return self._new_module(
            name, code, names | ({"__path__": str(stem)} if stem.is_dir() else {})
        )

    def _load_users(self, name: str, folder: str) -> Any:
        files = self._session.files
        stem = f"{folder}/" * bool(folder) + name.rpartition(".")[2]
        names: dict[str, Any] = {"__builtins__": vars(self._builtins)}
        file = f"{stem}/__init__.py"
        if not files.exists(file):
            file = f"{stem}.py"
        if not files.exists(file):
            if files.exists(f"{stem}.mpy"):
                raise _missing(name, f"compiled modules are not emulated; supply {stem}.py")
            if not files.is_folder(stem):
                return None
            return self._new_module(name, None, {"__path__": stem})
        if file != f"{stem}.py":
            names["__path__"] = stem  # as on a board, a relative one does not survive os.chdir
        real = files.host_path(file)
        code = self.scripts.compile(real.read_bytes(), str(real))
        return self._new_module(name, code, names | {"__file__": file})

    def _new_module(self, name: str, code: CodeType | None, names: dict[str, Any]) -> Any:
        module = ModuleType(name)
        vars(module).update(names)
        return self._execute(module, code, vars(module))

    def _execute(self, module: ModuleType, code: CodeType | None, names: dict[str, Any]) -> Any:
        name = module.__name__
        self.modules[name] = module
        try:
            if code:
                exec(code, names)
        except BaseException:
            self.modules.pop(name, None)
            raise
        return self.modules.get(name, module)

    def _import_for_script(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = None,
        level: int = 0,
    ) -> Any:
        if globals is not None and globals is locals and fromlist in ([], ()):
            # This is how CPython's C code imports, through the builtins of whoever called it.
            return builtins.__import__(name)
        if level:
            name = _resolve(name, globals, level)
        module = self.load(name)
        if not fromlist:
            return self.load(name.partition(".")[0])
        for item in fromlist:
            if item != "*" and not hasattr(module, item):
                self._load_item(module, name, item)
        return module

    def _load_item(self, module: Any, name: str, item: str) -> None:
        """Import a submodule, before CPython can look for it among the host's."""
        try:
            self.load(f"{name}.{item}")
        except ImportError as error:
            if error.name != f"{name}.{item}":
                raise
            why = (
                f": {not_emulated(name, item)}; {SUPPLY_IT}" if isinstance(module, Facade) else ""
            )
            raise ImportError(f"can't import name {item} from {name}{why}", name=name) from None

    def _import_for_ml(self, name: str, *args: Any, **keywords: Any) -> Any:
        if name == "_host":
            return Host(self._session)
        if name.partition(".")[0] == "numpy":
            return builtins.__import__(name, *args, **keywords)
        return self._import_for_script(name, *args, **keywords)

    def _import_for_stand_in(self, name: str, *args: Any, **keywords: Any) -> Any:
        """A stand-in never runs on a board, so it may use the PC's packages too."""
        try:
            return self._import_for_script(name, *args, **keywords)
        except ImportError as error:
            if error.name is None or not f"{name}.".startswith(f"{error.name}."):
                raise
        return builtins.__import__(name, *args, **keywords)

    def _print(self, *values: Any, file: Any = None, **keywords: Any) -> None:
        try:
            print(*values, file=file or self._session.stdout, **keywords)
        except BrokenPipeError as error:  # the reader has gone, as with `| head`
            self._session.timeline.end(error)


def _library(name: str) -> Facade | None:
    return Facade(name, importlib.import_module(_LIBRARIES[name])) if name in _LIBRARIES else None


@cache
def _compiled(file: Path, _modified: int) -> CodeType | None:
    """Every run executes `ml` afresh, but it need not be compiled afresh."""
    return SourceFileLoader(file.stem, str(file)).get_code(file.stem)


def _missing(name: str, why: str = "") -> ImportError:
    return ImportError(f"no module named '{name}'" + f": {why}" * bool(why), name=name)


def _resolve(name: str, importing: dict[str, Any], level: int) -> str:
    """The full name behind a relative import."""
    parts = importing["__name__"].split(".")
    depth = len(parts) - level + ("__path__" in importing)
    if depth < 1:
        raise ImportError("can't perform relative import")
    return ".".join(parts[:depth] + [name] * bool(name))
