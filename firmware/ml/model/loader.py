"""Makes a Model ready. Each part of the work is imported in turn, and dropped to make room."""

import os

from ml import _platform
from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.model import Model
    from ml.model.stored import StoredPlan

_AMPLE_BYTES = const(64 * 1024)
_TIGHT_GARBAGE_BYTES = const(512)
_FOR_ENGINES = const(
    "engine.program model.choice model.own_engine model.shortage model.stored tflite"
)


def load(
    model: "Model",
    path: "Any",
    postprocess: "Any",
    layout: "str | None",
    name: "str | None",
    stream: "bool | None",
    keywords: "dict[str, object]",
) -> None:
    path, uml = _part("options").settle(path, postprocess, layout, name, stream, keywords)
    _drop("model.options")
    plan = None
    if _platform.trusts_plans() and _exists(plan_path(path)):
        __import__("ml.native")  # here, since imports within imports take much of the C stack
        _platform.collect()
        plan = _part("stored").read(plan_path(path), path)
    arguments = model, path, name, uml, stream, bool(keywords.get("load_to_fb")), plan, layout
    if plan and _is_roomy(plan):
        # An import is quicker before the large buffers, which each of its allocations must pass.
        _part("finish")
        _platform.imaging()
        _load(*arguments)
    else:
        _platform.tidily(_load, *arguments, garbage=_TIGHT_GARBAGE_BYTES if plan else 0)
        if model.engine == "mlcam":  # a frame may leave `predict` no gap for this blob
            _platform.kernels().load("imaging" if any(model.input_layout) else "convert")
    model._facts.update(postprocess=postprocess, busy=False)


def _load(
    model: "Model",
    path: str,
    name: "str | None",
    uml: "Any",
    stream: "bool | None",
    load_to_fb: bool,
    plan: "StoredPlan | None",
    layout: "str | None",
) -> None:
    try:
        if uml:
            model._engine, model._facts = _part("choice").load(
                path, name, uml, stream, load_to_fb, plan
            )
        else:
            model._engine, model._facts = _part("own_engine").load(path, stream, plan)
    finally:
        if plan:
            plan.source.close()
    _drop(_FOR_ENGINES + ("" if model._facts.pop("streams", False) else " source"))
    _part("finish").finish(model, path, layout)
    _drop("exact model.finish model.labels model.loader")
    if model.engine == "mlcam":
        _platform.imaging()  # nearly every predict needs it, and it fills the gaps just left


def _part(name: str) -> "Any":
    """A module of this package. No variable should hold it, or it would outlast `_drop`."""
    return __import__("ml.model." + name, None, None, ("__name__",))


def _drop(names: str) -> None:
    _platform.unload(*["ml." + name for name in names.split()])


def _is_roomy(plan: "StoredPlan") -> bool:
    """Whether garbage cannot get in the way, so that a load need spend no time on it."""
    try:
        _platform.reserve(plan.most_ram + _AMPLE_BYTES)
        return True
    except (MemoryError, OverflowError):
        return False
    finally:
        _platform.collect()


def plan_path(model_path: str) -> str:
    stem, _, suffix = model_path.rpartition(".")
    return (stem if stem and "/" not in suffix else model_path) + ".plan"


def _exists(path: str) -> bool:
    try:
        return bool(os.stat(path))
    except OSError:
        return False
