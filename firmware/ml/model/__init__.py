"""A loaded model, on whichever engine runs it."""

from ml import _platform
from ml.frame import picture_of
from ml.preprocessing import Normalization
from ml.preprocessing.inputs import Input
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from os import PathLike
    from typing import Any

    from ml.contracts import Array, Fill, Postprocessor, Quantization, Shape

_UNSCALED = ((1, 0), 0)
_PLAIN = Normalization()
_ONLY_FOR_LOADS = (
    "engine.program model.attributes model.built_in model.labels model.loader model.own_engine"
    " engine.checksum model.stored tflite"
)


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
        self._busy = False
        _platform.alone(self._load, path, postprocess, layout, engine, stream, keywords)

    def _load(
        self,
        path: "str | bytes | PathLike[str]",
        postprocess: "Postprocessor | None",
        layout: "str | None",
        engine: "str | None",
        stream: "bool | None",
        keywords: "dict[str, object]",
    ) -> None:
        from ml.model import loader

        path = loader.path_text(path)
        loader.check_options(path, postprocess, layout, keywords)
        self._engine, self._facts = loader.load(path, engine, stream, keywords)
        self._inputs = [
            Input(shape, self.input_dtype[index], self._quantization("input", index), layout)
            for index, shape in enumerate(self.input_shape)
        ]
        if "pixel_range" in self._facts:
            self._inputs[0].caution = loader.range_caution(path, self._facts.pop("pixel_range"))
        self._facts["postprocess"] = postprocess
        self._facts["input_layout"] = tuple([input.layout for input in self._inputs])
        # Only now: the less code there is while planning, the more room is left for the arena.
        from ml.model import labels

        self.labels = labels.find(path, self.output_shape, "NCHW" in self.input_layout)
        _platform.unload(*["ml." + name for name in _ONLY_FOR_LOADS.split()])

    def predict(
        self, inputs: "Sequence[Any]", *, callback: "Postprocessor | None" = None
    ) -> "Any":
        """Run the model on a list with one picture, array, list or callable per input.

        Returns `callback(model, inputs, raw_outputs)`, or the same of `postprocess`; the next run
        overwrites those outputs. With neither, returns a list of dequantised float arrays.
        """
        self._check(inputs)
        try:
            inputs = self._start(inputs)
            while self._engine.advance():
                pass
            return self._finish(inputs, callback)
        finally:
            self._busy = False

    async def predict_async(
        self, inputs: "Sequence[Any]", *, callback: "Postprocessor | None" = None
    ) -> "Any":
        """The same as `predict`, but other asyncio tasks run between stretches of the work."""
        from asyncio import sleep

        self._check(inputs)
        try:
            inputs = self._start(inputs)
            await sleep(0)
            while self._engine.advance():
                await sleep(0)
            return self._finish(inputs, callback)
        finally:
            self._busy = False

    def _check(self, inputs: "Sequence[Any]") -> None:
        if not isinstance(inputs, (list, tuple)):
            raise ValueError("predict takes a list of inputs, as in predict([image])")
        if len(inputs) != len(self._inputs):
            raise ValueError(
                "wrong number of inputs: expected %d, shaped %s, got %d"
                % (len(self._inputs), self.input_shape, len(inputs))
            )
        if self._busy:
            raise RuntimeError("predict was called again while this model was still running")

    def _start(self, inputs: "Sequence[Any]") -> "list[Any]":
        self._busy = True
        inputs = list(inputs)
        self._engine.start([self._fill(inputs, index) for index in range(len(inputs))])
        return inputs

    def _finish(self, inputs: "list[Any]", callback: "Postprocessor | None") -> "Any":
        outputs = self._engine.finish()
        finish = callback or self.postprocess
        if not finish:
            return [self._dequantize(outputs, index) for index in range(len(outputs))]
        for index, raw in enumerate(outputs):
            if isinstance(raw, Tensor):
                outputs[index] = _platform.array(raw)
        return finish(self, inputs, outputs)

    def _fill(self, inputs: "list[Any]", index: int) -> "Fill":
        """The callable that fills one input. A picture's also takes its place in `inputs`."""
        value, input = inputs[index], self._inputs[index]
        picture = getattr(value, "shape", None) != input.shape and picture_of(value)
        if picture and (len(input.shape) == 4 or not hasattr(value, "shape")):
            value = _PLAIN(picture)
        if isinstance(value, Normalization):
            inputs[index] = value.aimed_at(input)
            return inputs[index]
        if hasattr(value, "quantized"):  # like a picture, it needs no buffer of floats
            return value
        if callable(value):
            return lambda *args: _platform.fill_as_bytearray(value, *args)
        array = _platform.tensor(value)
        if array is None:
            from ml.preprocessing import lists

            array = lists.tensor_of(value, input.shape)
        return input.array_fill(array)

    def _dequantize(self, outputs: "list[Array]", index: int) -> "Array":
        raw: Any = _platform.tensor(outputs[index])
        real = Tensor(bytearray(4 * raw.size), raw.shape, "f")
        _platform.imaging().convert(raw, real, *self._quantization("output", index))
        return _platform.array(real)

    def _quantization(self, side: str, index: int) -> "Quantization":
        from ml import exact

        facts = self._facts
        if facts[side + "_dtype"][index] == "f":
            return _UNSCALED
        scale = exact.from_float(facts[side + "_scale"][index])
        return scale, facts[side + "_zero_point"][index]

    def __repr__(self) -> str:
        summary = _platform.submodule(__name__, "summary")
        return summary.summary(self, self._engine.model_addr, self._engine.ram_addr)
