"""The "openmv" engine: an adapter on the firmware's built-in `uml`, for version 4.8 and later."""

import gc

from ml import _platform, tflite
from ml.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FAILED = "Failed to allocate tensors"


class Refusal(ValueError):
    """The file is sound, but the firmware cannot fit or run it."""


class Engine:
    name = "openmv"

    def __init__(self, uml: "Any", path: str, load_to_fb: bool) -> None:
        if not _check(path):
            raise Refusal(_explain(path))
        for attempt in range(2):
            try:
                self._native = _construct(uml, path, load_to_fb)
                return
            except MemoryError:
                load_to_fb = True  # where the file is what did not fit; 5.0 does this by itself
            except ValueError as error:
                if not str(error).startswith(_FAILED):
                    raise
            if not attempt:
                gc.collect()  # the firmware plans in the largest free block, and never collects
        raise Refusal(_explain(path))

    def facts(self) -> dict:
        facts = {"engine": self.name, "len": self._native.len, "ram": self._native.ram}
        for side in ("input_", "output_"):
            for name in ("shape", "dtype", "scale", "zero_point"):
                facts[side + name] = getattr(self._native, side + name)
        return facts

    @property
    def model_addr(self) -> int:
        return self._address("model_addr: ")

    @property
    def ram_addr(self) -> int:
        return self._address("ram_addr: ")

    def run(self, fills: list) -> list:
        return self._native.predict(fills, callback=_raw_outputs)

    def _address(self, label: str) -> int:
        # The firmware tells its addresses only in print.
        text = str(self._native)
        return int(text.split(label)[1].split(",")[0], 16) if label in text else 0


def _raw_outputs(model: "Any", inputs: list, outputs: list) -> list:
    return outputs


def _check(path: str) -> bool:
    """Raise for a file that would crash the firmware; False for one that it would misread."""
    source = Source(path)
    try:
        if not tflite.is_tflite(source) and _platform.loads_compiled_networks():
            from ml.sniff import recognise

            if not recognise(source):
                return True
        from ml.loader import describe

        graph = tflite.read(source)
        describe(graph)
        return not graph.appended_weights
    finally:
        source.close()


def _construct(uml: "Any", path: str, load_to_fb: bool) -> "Any":
    try:
        return uml.Model(path, postprocess=None)
    except TypeError:
        pass
    try:
        return uml.Model(path, load_to_fb, None)  # 4.8
    except TypeError:
        pass
    raise OSError("this package needs OpenMV firmware 4.8 or later; update the camera")


def _explain(path: str) -> str:
    from ml.openmv.explain import explain

    source = Source(path)
    try:
        if not tflite.is_tflite(source):
            return "%s: the compiled network does not fit in memory" % _FAILED
        return "%s: %s" % (_FAILED, explain(tflite.read(source), source))
    finally:
        source.close()
