"""A loaded model, on whichever engine runs it."""

# A board finds a global by its hash, but searches the builtins one by one, in every `predict`.
from builtins import isinstance, len, list, map  # noqa: UP029

from ml import _platform
from ml._platform import const
from ml.model.edges import Input, Output
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from os import PathLike
    from typing import Any

    from ml.contracts import Array, Engine, Fill, Postprocessor, Shape

_SEQUENCES = (list, tuple)
_BUSY = const("predict was called again while this model was still running")


def _read_only(name: str) -> "Any":
    return property(lambda model: model._facts[name])


class Model:
    """A .tflite model. Each `input_` and `output_` attribute has one item per tensor.

    `layout` is "NHWC" or "NCHW", for an input whose shape leaves that open. `engine` is "openmv"
    or "mlcam"; by default the firmware's runs the model if it can. `stream=True` leaves the
    weights in the file. Older firmware's `load_to_fb` is accepted; any other keyword, with a
    warning.
    """

    len: int = _read_only("len")
    ram: int = _read_only("ram")
    engine: str = _read_only("engine")
    postprocess: "Postprocessor | None" = _read_only("postprocess")
    input_shape: "tuple[Shape, ...]" = _read_only("input_shape")
    input_dtype: "tuple[str, ...]" = _read_only("input_dtype")
    input_scale: "tuple[float, ...]" = _read_only("input_scale")
    input_zero_point: "tuple[int, ...]" = _read_only("input_zero_point")
    input_layout: "tuple[str | None, ...]" = _read_only("input_layout")
    output_shape: "tuple[Shape, ...]" = _read_only("output_shape")
    output_dtype: "tuple[str, ...]" = _read_only("output_dtype")
    output_scale: "tuple[float, ...]" = _read_only("output_scale")
    output_zero_point: "tuple[int, ...]" = _read_only("output_zero_point")
    labels: "list[str] | None"
    _engine: "Engine"
    _facts: "dict[str, Any]"  # the read-only attributes, "busy" and "copied"
    _inputs: "list[Input]"
    _outputs: "list[Output]"

    def __init__(
        self,
        path: "str | bytes | PathLike[str]",
        *,
        postprocess: "Postprocessor | None" = None,
        layout: "str | None" = None,
        engine: "str | None" = None,
        stream: "bool | None" = None,
        **keywords: "Any",
    ) -> None:
        _platform.alone(_load, self, path, postprocess, layout, engine, stream, keywords)
        if "copied" not in self._facts:  # else there is room enough, and this would take long
            _platform.collect()  # so that what comes next fills the load's gaps, and makes no more

    def predict(
        self, inputs: "Sequence[Any]", *, callback: "Postprocessor | None" = None
    ) -> "Any":
        """Run the model on a list with one picture, array, list or callable per input.

        Returns `callback(model, inputs, raw_outputs)`, or the same of `postprocess`; the next run
        overwrites those outputs. With neither, returns a list of dequantised float arrays.
        """
        if self._facts["busy"]:
            raise RuntimeError(_BUSY)
        try:
            inputs = self._start(inputs, callback)
            while self._engine.advance():
                pass
            return self._finish(inputs, callback)
        except MemoryError as error:
            raise _explained(error, self._facts)
        finally:
            self._facts["busy"] = False

    async def predict_async(
        self, inputs: "Sequence[Any]", *, callback: "Postprocessor | None" = None
    ) -> "Any":
        """The same as `predict`, but other asyncio tasks run between stretches of the work."""
        from asyncio import sleep

        if self._facts["busy"]:
            raise RuntimeError(_BUSY)
        try:
            inputs = self._start(inputs, callback)
            await sleep(0)
            while self._engine.advance():
                await sleep(0)
            return self._finish(inputs, callback)
        except MemoryError as error:
            raise _explained(error, self._facts)
        finally:
            self._facts["busy"] = False

    def reset(self) -> None:
        """Clear what a recurrent or streaming model remembers of earlier calls."""
        if self._facts["busy"]:
            raise RuntimeError("reset was called while this model was still running")
        try:
            self._facts["busy"] = True
            self._engine.reset()
        finally:
            self._facts["busy"] = False

    def _start(self, inputs: "Sequence[Any]", callback: "Postprocessor | None") -> "Any":
        """Returns the inputs as a postprocessor is to see them, if there is one."""
        self._facts["busy"] = True
        if not (isinstance(inputs, _SEQUENCES) and len(inputs) == len(self._inputs)):
            raise ValueError(_platform.submodule(__name__, "summary").miscount(self, inputs))
        fills: Any = map(Input.fill_for, self._inputs, inputs)
        if not (callback or self._facts["postprocess"]):
            self._engine.start(fills)
            return None
        fills = list(fills)
        self._engine.start(fills)
        return list(map(_as_given, inputs, fills))

    def _finish(self, inputs: "list[Any] | None", callback: "Postprocessor | None") -> "Any":
        outputs = self._engine.finish()
        if inputs is None:
            return list(map(Output.dequantized, self._outputs, outputs))
        return (callback or self._facts["postprocess"])(
            self, inputs, list(map(_as_array, outputs))
        )

    def __repr__(self) -> str:
        summary = _platform.submodule(__name__, "summary")
        return summary.summary(self, self._engine.model_addr, self._engine.ram_addr)


def _as_array(raw: "Array") -> "Array":
    return _platform.array(raw) if isinstance(raw, Tensor) else raw


def _as_given(value: "Any", fill: "Fill") -> "Any":
    """A picture stands as its Normalization, which tells a postprocessor where it lies."""
    return fill if hasattr(fill, "aimed_at") else value


def _explained(error: MemoryError, facts: "dict[str, Any]") -> MemoryError:
    return _platform.submodule(__name__, "shortage").in_predict(error, facts.get("copied", 0))


def _load(model: Model, *options: "Any") -> None:
    from ml.model import loader

    loader.load(model, *options)
