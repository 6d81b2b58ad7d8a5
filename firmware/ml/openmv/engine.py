"""The "openmv" engine: an adapter on the firmware's built-in `uml`, for version 4.8 and later."""

from ml import _platform
from ml.openmv import room
from ml.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Array, Fill

_FAILED = "Failed to allocate tensors"
_INVOKE_FAILED = "Invoke failed"
_JUDGES = (
    "openmv.explain openmv.support openmv.arena openmv.greedy openmv.operands"
    " tflite.names tflite.pixel_range tflite.refusal tflite.shapes"
)


class Refusal(Exception):
    """The file is sound, but the firmware cannot fit or run it. Its `args` are for `with_cause`.

    The cause is not looked for yet: that would cut up a heap which our engine may need.
    """


class Engine:
    name = "openmv"

    def __init__(self, uml: "Any", path: str, load_to_fb: bool) -> None:
        self._path = path
        try:
            needs = _needs(path)
        except MemoryError:
            needs = None
        finally:
            _forget_judges()
        if not needs:
            raise Refusal(_FAILED, room.largest_free())
        ram, copied, self._pixel_range = needs
        for _ in range(2):
            if not room.fits_now(ram, 0 if load_to_fb and _obeys_load_to_fb() else copied):
                break
            try:
                self._model = _construct(uml, path, load_to_fb)
                return
            except MemoryError:
                load_to_fb = True  # where the file is what did not fit; 5.0 does this by itself
            except ValueError as error:
                if not str(error).startswith(_FAILED):
                    raise
            except RuntimeError as error:  # the N6, given a model that was not compiled for it
                raise Refusal("%s: compile the model for this board's NPU" % error)
        raise Refusal(_FAILED, room.largest_free())

    def facts(self) -> "dict[str, Any]":
        facts = {"engine": self.name, "len": self._model.len, "ram": self._model.ram}
        for side in ("input_", "output_"):
            for name in ("shape", "dtype", "scale", "zero_point"):
                facts[side + name] = getattr(self._model, side + name)
        if self._pixel_range:
            facts["pixel_range"] = self._pixel_range
        return facts

    @property
    def model_addr(self) -> int:
        return self._address("model_addr: ")

    @property
    def ram_addr(self) -> int:
        return self._address("ram_addr: ")

    def start(self, fills: "Sequence[Fill]") -> None:
        """The firmware cannot pause, so this does all the work."""
        try:
            self._outputs = self._model.predict(fills, callback=_raw_outputs)
            return
        except ValueError as error:
            if str(error) != _INVOKE_FAILED:
                raise
        raise ValueError(_platform.alone(with_cause, self._path, _INVOKE_FAILED))

    def advance(self) -> bool:
        return False

    def finish(self) -> "list[Array]":
        return self._outputs

    def _address(self, label: str) -> int:
        # The firmware tells its addresses only in print.
        text = str(self._model)
        return int(text.split(label)[1].split(",")[0], 16) if label in text else 0


def _raw_outputs(model: object, inputs: object, outputs: "list[Array]") -> "list[Array]":
    return outputs


def _needs(path: str) -> "tuple[int, int, tuple[int, int] | None] | None":
    """(`ram`, the bytes of file that are copied, the pixels that it wants). None if the firmware
    would misread or crash on the model. Raises for a damaged file."""
    # An import leaves names behind for good, so all come before the graph, and lie low.
    from ml import tflite
    from ml.openmv.arena import Arena
    from ml.openmv.operands import would_crash
    from ml.tflite import names, pixel_range  # noqa: F401

    source = Source(path)
    try:
        copied = source.size if source.buffer is None else 0
        if not tflite.is_tflite(source) and _loads_compiled_networks():
            from ml.tflite.sniff import recognise

            if not recognise(source):
                return 0, copied, None
        graph = tflite.read(source)
        if graph.appended_weights or would_crash(graph):
            return None
        graph.edges()  # refuses those of other types
        try:
            return Arena(graph).ram, copied, pixel_range.wanted(graph)
        except ValueError:
            return None
    finally:
        source.close()


def _obeys_load_to_fb() -> bool:
    _, version = _platform.camera()
    return version.startswith("4.")


def _loads_compiled_networks() -> bool:
    """Whether the firmware takes ST's compiled networks, as the N6 does, and no flatbuffers."""
    board, _ = _platform.camera()
    return "N6" in board


def _forget_judges() -> None:
    _platform.unload(*["ml." + name for name in _JUDGES.split()])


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


def with_cause(path: str, words: str, free: int = 0) -> str:
    """The firmware's words, and after them the cause if it can be found.

    `free` is the largest free block as the firmware found it.
    """
    if words not in (_FAILED, _INVOKE_FAILED):
        return words
    source = None
    try:
        from ml import tflite
        from ml.openmv.explain import explain, explain_run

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
        _forget_judges()
    return "%s: %s" % (words, cause) if cause else words
