"""The "openmv" engine: an adapter on the firmware's built-in `uml`, for version 4.8 and later."""

import gc

from ml import _platform
from ml.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_FAILED = "Failed to allocate tensors"
_EXPLAINERS = ("explain", "support", "arena", "placement", "operands")


class Refusal(ValueError):
    """The file is sound, but the firmware cannot fit or run it."""


class Engine:
    name = "openmv"

    def __init__(self, uml: "Any", path: str, load_to_fb: bool) -> None:
        self._path = path
        safe = _check(path)
        _platform.unload("ml.openmv.operands", "ml.operators")
        if not safe:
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
            except RuntimeError as error:  # the N6, given a model that was not compiled for it
                raise Refusal("%s: compile the model for this board's NPU" % error)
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
        try:
            return self._native.predict(fills, callback=_raw_outputs)
        except ValueError as error:
            if str(error) != "Invoke failed":
                raise
        raise ValueError(_explain(self._path, "Invoke failed"))

    def _address(self, label: str) -> int:
        # The firmware tells its addresses only in print.
        text = str(self._native)
        return int(text.split(label)[1].split(",")[0], 16) if label in text else 0


def _raw_outputs(model: "Any", inputs: list, outputs: list) -> list:
    return outputs


def _check(path: str) -> bool:
    """Raise for a damaged file. False for one that the firmware would misread or crash on."""
    from ml import tflite

    source = Source(path)
    try:
        if not tflite.is_tflite(source) and _platform.loads_compiled_networks():
            from ml.sniff import recognise

            if not recognise(source):
                return True
        from ml.loader import describe
        from ml.openmv.operands import would_crash

        graph = tflite.read(source)
        if graph.appended_weights or would_crash(graph):
            return False
        describe(graph)  # names an input or output of a type that nothing takes
        return True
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


def _explain(path: str, words: str = _FAILED) -> str:
    """The firmware's words, and after them the cause if it can be found."""
    source = None
    try:
        from ml import tflite
        from ml.openmv.explain import explain, explain_run, largest_free

        free = largest_free()  # before the graph cuts up the heap
        source = Source(path)
        graph = tflite.read(source)
        cause = explain(graph, source, free) if words == _FAILED else explain_run(graph)
    except MemoryError:
        cause = "there is no memory left even to look for the cause; try `mlcam check` on the PC"
    except (OSError, ValueError):
        cause = ""  # a compiled network, or a card that has been taken out
    finally:
        if source:
            source.close()
        _platform.unload(*["ml.openmv." + name for name in _EXPLAINERS])
    return "%s: %s" % (words, cause) if cause else words
