"""The "openmv" engine: an adapter on the firmware's built-in `uml`, for version 4.8 and later."""

from ml import _platform
from ml.openmv import room
from ml.source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ml.contracts import Array, Fill
    from ml.model.stored import StoredPlan
    from ml.tflite import Graph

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
    _model: "Any"
    _outputs: "Any"
    _needs: "Any"
    _pixel_range: "tuple[int, int] | None"

    def __init__(
        self, uml: "Any", path: str, load_to_fb: bool, plan: "StoredPlan | None" = None
    ) -> None:
        self._path = path
        source = Source(path)
        try:
            copied = source.size if source.buffer is None else 0
            ram, self._pixel_range = (
                (plan.firmware_ram, plan.pixel_range) if plan else _judge(source)
            )
        finally:
            source.close()
            _forget_judges()
        self._needs = uml, ram, copied, load_to_fb
        if ram is None or not self._load():
            raise _failure(plan, ram)

    def _load(self) -> bool:
        """Whether there was room."""
        uml, ram, copied, load_to_fb = self._needs
        for _ in range(2):
            if not room.fits_now(ram, 0 if load_to_fb and _obeys_load_to_fb() else copied):
                break
            try:
                self._model = _construct(uml, self._path, load_to_fb)
                return True
            except MemoryError:
                load_to_fb = True  # where the file is what did not fit; 5.0 does this by itself
            except ValueError as error:
                if not str(error).startswith(_FAILED):
                    raise
            except RuntimeError as error:  # the N6, given a model that was not compiled for it
                raise Refusal("%s: compile the model for this board's NPU" % error)
        return False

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

    def reset(self) -> None:
        """The firmware has no way to clear a state but to load the model again."""
        self._model = self._outputs = None
        _platform.collect()
        if not self._load():
            raise ValueError(
                "not enough memory to load %s again, as a reset on the 'openmv' engine must:"
                " let go of its raw outputs, and try again" % self._path
            )

    def start(self, fills: "Iterable[Fill]") -> None:
        """The firmware cannot pause, so this does all the work."""
        if self._model is None:
            self.reset()
        fills = list(fills)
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


def _failure(plan: "StoredPlan | None", ram: "int | None") -> Refusal:
    cause = plan and plan.firmware_cause()
    if cause:
        return Refusal("%s: %s" % (_FAILED, cause))
    from ml.model.shortage import largest_free

    return Refusal(_FAILED, largest_free(), ram)


def arena_bytes(graph: "Graph") -> "int | None":
    """The firmware's `ram`. None if it would misread or crash on the model."""
    from ml.openmv.arena import Arena
    from ml.openmv.operands import would_crash
    from ml.tflite import FIRMWARE_EDGE_TYPES

    if graph.appended_weights or would_crash(graph):
        return None
    inputs, outputs = graph.edges()  # refuses those that no engine takes
    if any(tensor.type not in FIRMWARE_EDGE_TYPES for tensor in inputs + outputs):
        return None
    try:
        return Arena(graph).ram
    except ValueError:
        return None


def _judge(source: Source) -> "tuple[int | None, tuple[int, int] | None]":
    """(`arena_bytes`, the pixels that the model wants). Raises for a damaged file."""
    try:
        # An import leaves names behind for good, so all come before the graph, and lie low.
        import ml.tflite as tflite
        from ml.openmv import arena, operands  # noqa: F401
        from ml.tflite import names, pixel_range  # noqa: F401

        if not tflite.is_tflite(source) and _loads_compiled_networks():
            from ml.tflite.sniff import recognise

            if not recognise(source):
                return 0, None
        graph = tflite.read(source)
        ram = arena_bytes(graph)
        return ram, None if ram is None else pixel_range.wanted(graph)
    except MemoryError:
        return None, None
    except ImportError:  # a package for short flash must still run the camera's own models
        from ml import warning

        warning.warn(
            "%s has no stored plan that matches it, so the firmware loads it unchecked;"
            " `mlcam deploy` with the model makes one" % source.path
        )
        return 0, None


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


def with_cause(path: str, words: str, free: int = 0, ram: "int | None" = None) -> str:
    """The firmware's words, and after them the cause if it can be found.

    `free` is the largest free block as the firmware found it, and `ram` what the model needs.
    """
    if words not in (_FAILED, _INVOKE_FAILED):
        return words
    source = None
    try:
        import ml.tflite as tflite
        from ml.openmv.explain import explain, explain_run

        source = Source(path)
        graph = tflite.read(source)
        cause = explain(graph, source, free) if words == _FAILED else explain_run(graph)
    except MemoryError:
        cause = "there is no memory left even to look for the cause; try `mlcam check` on the PC"
    except ImportError:
        cause = "`mlcam check` on the PC tells more"
        if ram:
            cause = "it needs %d bytes, and the largest free block has %d; %s" % (ram, free, cause)
    except (OSError, ValueError):
        cause = ""  # a compiled network, or a card that has been taken out
    finally:
        if source:
            source.close()
        _forget_judges()
    return "%s: %s" % (words, cause) if cause else words
