"""OpenMV's `ml.Model`: labels and image inputs on top of the built-in `uml.Model`."""

from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from host_sim.builtin.image import Image
from host_sim.builtin.ulab import ndarray, unwrap
from host_sim.builtin.ulab.dtypes import round_away
from host_sim.emulator.release import UP_TO_4_7
from host_sim.paths import MODELS
from host_sim.stock import faults

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

# Built-in models loaded from a bundled file, which stands in for the camera's of that name.
stand_ins: WeakSet[Any] = WeakSet()


def model_class(session: "Session", normalization: type) -> type:
    """A class for one run, so that what a script does to it ends with the run."""

    class Model:
        def __init__(self, path: Any, /, *, postprocess: Any = None, **ignored: Any) -> None:
            given, path = path, _built_in(session, path)
            self._native = session.load("uml").Model(path, postprocess)
            if path != given:  # the labels were built in too
                self.labels = session.load("ml.model.labels").find(path, self.output_shape, False)
            else:
                self.labels = _labels(session, path) if isinstance(path, str) else None
            if isinstance(path, str) and session.files.find(path).parent == MODELS:
                stand_ins.add(self._native)
            if session.stock in UP_TO_4_7 and postprocess:
                faults.warn("ignores postprocess=; pass it to predict as callback=")
            for keyword in sorted(ignored.keys() - {"load_to_fb"}):
                faults.warn(f"ignores {keyword}=")

        def predict(self, inputs: Any, /, *, callback: Any = None) -> Any:
            inputs = [normalization()(x) if isinstance(x, Image) else x for x in inputs]
            _warn_of_inputs(self._native, inputs)
            return self._native.predict(inputs, callback=callback)

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or not hasattr(self._native, name):
                raise AttributeError(f"'Model' object has no attribute '{name}'")
            return getattr(self._native, name)

        def __dir__(self) -> list[str]:
            return [*dir(self._native), "labels"]

        def __repr__(self) -> str:
            return repr(self._native)

    Model.__module__, Model.__qualname__ = "builtins", "Model"
    return Model


def _built_in(session: "Session", path: Any) -> Any:
    """A bare name as the file that stands in for it. Scripts for 4.6 run as 4.7, and have them."""
    if session.stock not in UP_TO_4_7 or not isinstance(path, str):
        return path
    file = session.load("ml.model.options").path_text(path)
    if file != path and session.stock != "4.5":
        faults.warn(faults.BARE_NAME)
    return file


def _labels(session: "Session", model_path: str) -> list[str] | None:
    path = model_path.split(".")[0] + ".txt"
    try:
        with session.files.open(path) as file:
            labels = [line.removesuffix("\n") for line in file]
    except UnicodeError:
        faults.warn(faults.UNREAD_LABELS)
        return None
    except OSError:
        if session.files.exists(model_path.rpartition(".")[0] + ".txt"):
            faults.warn(faults.LOST_LABELS)
        return None
    if any("\r" in label or "\ufeff" in label for label in labels):
        faults.warn(faults.RAW_LABELS)
    return labels


def _warn_of_inputs(model: Any, inputs: list[Any]) -> None:
    if len(inputs) > len(model.input_shape):
        faults.warn(faults.EXTRA_INPUTS)
    tensors = zip(model.input_shape, model.input_dtype, model.input_scale, model.input_zero_point)
    for value, (shape, dtype, scale, zero_point) in zip(inputs, tensors):
        if not isinstance(value, ndarray) or value.shape != shape:
            continue
        array = unwrap(value)
        if not array.flags.c_contiguous:
            faults.warn(faults.STRIDES)
        if dtype != "f":
            with np.errstate(all="ignore"):
                steps = array.astype(np.float32) * (np.float32(1) / np.float32(scale))
                kept = np.trunc((steps + np.float32(zero_point)).astype(np.float64))
            limits = np.iinfo(dtype)
            if not ((limits.min <= kept) & (kept <= limits.max)).all():
                faults.warn(faults.WRAPPING)
            elif (kept != round_away(steps) + zero_point).any():
                faults.warn(faults.TRUNCATION)
