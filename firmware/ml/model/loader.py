"""Makes a Model ready. A board drops this module, and those that it imports, once that is done."""

import os

from ml import _platform
from ml.exact import from_float
from ml.model.edges import Input, Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.contracts import Quantization
    from ml.model import Model

_ONLY_FOR_LOADS = "built_in choice own_engine stored"


def load(
    model: "Model",
    path: "Any",
    postprocess: "Any",
    layout: "str | None",
    name: "str | None",
    stream: "bool | None",
    keywords: "dict[str, object]",
) -> None:
    path = path_text(path)
    check_options(path, postprocess, layout, keywords)
    if name not in (None, "openmv", "mlcam"):
        raise ValueError("engine must be 'openmv' or 'mlcam', not %r" % (name,))
    uml = None if name == "mlcam" or stream else _platform.firmware_runtime()
    if name == "openmv" and not uml:
        raise ValueError(
            "only the 'mlcam' engine streams"
            if stream
            else "this board has no OpenMV runtime; leave out engine="
        )
    plan = None
    if _platform.trusts_plans() and _exists(plan_path(path)):
        __import__("ml.native")  # here, since imports within imports take much of the C stack
        from ml.model import stored

        plan = stored.read(plan_path(path), path)
    arguments: tuple[Any, ...]
    try:
        _platform.collect()
        if uml:
            from ml.model import choice as way

            arguments = path, name, uml, stream, bool(keywords.get("load_to_fb")), plan
        else:
            from ml.model import own_engine as way  # type: ignore[no-redef]

            arguments = path, stream, plan
        engine, facts = way.load(*arguments) if plan else _platform.tidily(way.load, *arguments)
    finally:
        if plan:
            plan.source.close()
    model._engine, model._facts = engine, facts
    facts.update(postprocess=postprocess, busy=False)
    _add_edges(model, path, layout)
    _platform.unload(*["ml.model." + name for name in _ONLY_FOR_LOADS.split()])
    _platform.unload("ml.engine.program", "ml.tflite", "ml.exact")
    if not facts.pop("streams", False):
        _platform.unload("ml.source")
    model.labels = _labels(model, path)
    _platform.unload("ml.model.labels", __name__)


def path_text(path: "Any") -> str:
    if hasattr(path, "__fspath__"):
        path = path.__fspath__()
    if isinstance(path, bytes):
        path = path.decode()
    if not isinstance(path, str):
        raise TypeError("the model's path must be a string, not %s" % type(path).__name__)
    if path and "." not in path and "/" not in path:
        from ml.model import built_in

        return built_in.file_of(path)
    return path


def check_options(
    path: str, postprocess: "Any", layout: "str | None", keywords: "dict[str, object]"
) -> None:
    if layout not in (None, "NHWC", "NCHW"):
        raise ValueError("layout must be 'NHWC' or 'NCHW', not %r" % (layout,))
    if not (postprocess is None or callable(postprocess)):
        raise TypeError("postprocess must be callable, not %r" % (postprocess,))
    if hasattr(postprocess, "WANTS") and isinstance(postprocess, type):
        raise TypeError("postprocess must be an instance: write %s()" % postprocess.__name__)
    for keyword in sorted(keywords):
        if keyword != "load_to_fb":  # the only other that an OpenMV firmware has had
            from ml import warning

            warning.warn(
                "ml.Model ignores %s= for %s; its keywords are postprocess, layout, engine and"
                " stream" % (keyword, path)
            )


def plan_path(model_path: str) -> str:
    stem, _, suffix = model_path.rpartition(".")
    return (stem if stem and "/" not in suffix else model_path) + ".plan"


def _exists(path: str) -> bool:
    try:
        return bool(os.stat(path))
    except OSError:
        return False


def _add_edges(model: "Model", path: str, layout: "str | None") -> None:
    facts = model._facts
    model._inputs = [
        Input(shape, dtype, quantization, layout)
        for shape, dtype, quantization in zip(
            model.input_shape, model.input_dtype, _quantizations(facts, "input_")
        )
    ]
    model._outputs = [Output(each) for each in _quantizations(facts, "output_")]
    facts["input_layout"] = tuple([input.layout for input in model._inputs])
    if wanted := facts.pop("pixel_range", None):
        model._inputs[0].caution = (
            "%s wants pixels of %d..%d, and is given 0..1, so its results are wrong; write"
            " predict([ml.Normalization(scale=%s)(picture)])" % ((path,) + wanted + (wanted,))
        )


def _quantizations(facts: "dict[str, Any]", side: str) -> "list[Quantization]":
    edges = zip(facts[side + "dtype"], facts[side + "scale"], facts[side + "zero_point"])
    return [
        ((1, 0), 0) if dtype == "f" else (from_float(scale), zero_point)
        for dtype, scale, zero_point in edges
    ]


def _labels(model: "Model", path: str) -> "list[str] | None":
    """The reader of labels is large, so a board imports it only where there may be some."""
    try:
        names = os.listdir(path[: max(path.rfind("/"), path.rfind("\\")) + 1] or ".")
        if not any(name.lower().endswith(".txt") for name in names):
            return _platform.labels_inside(path)
    except OSError:
        pass
    from ml.model import labels

    return labels.find(path, model.output_shape, "NCHW" in model.input_layout)
