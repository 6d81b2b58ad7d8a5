"""Checks a model's file, and finds the engine that will run it."""

import os

from ml import _platform
from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ml.contracts import Attempt, Engine, Loaded, Shape
    from ml.model.stored import StoredPlan

ENGINES = ("openmv", "mlcam")
_ULAB_AXES = const(4)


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


def engines_to_try(name: "str | None", has_runtime: bool) -> "tuple[str, ...]":
    """The engines for `engine=name`, in order, on a board with or without OpenMV's runtime."""
    if name:
        return (name,)
    return ENGINES if has_runtime else ("mlcam",)


def choose(names: "Sequence[str]", attempt: "Attempt[Loaded]") -> "Loaded | None":
    """What the first engine that can run the model loads. `mlcam check` chooses here too.

    `attempt(name)` gives what an engine loaded and the shapes of its outputs, or else None.
    """
    last_resort = None
    for name in names:
        tried = attempt(name)
        if tried and name != names[-1] and has_odd_outputs(tried[1]):
            last_resort, tried = name, None  # its memory goes to the next
        if tried:
            return tried[0]
    return choose((last_resort,), attempt) if last_resort else None


def has_odd_outputs(shapes: "Sequence[Shape]") -> bool:
    """The firmware loads a model with outputs that ulab cannot hold, and fails in `predict`."""
    return not all(0 < len(shape) <= _ULAB_AXES for shape in shapes)


def range_caution(path: str, pixel_range: "tuple[int, int]") -> str:
    return (
        "%s wants pixels of %d..%d, and is given 0..1, so its results are wrong; write"
        " predict([ml.Normalization(scale=%s)(picture)])"
        % ((path,) + pixel_range + (pixel_range,))
    )


def load(
    path: str, name: "str | None", stream: "bool | None", old_keywords: "dict[str, object]"
) -> "tuple[Engine, dict[str, Any]]":
    """(engine, the model's read-only attributes)."""
    if not (name is None or name in ENGINES):
        raise ValueError("engine must be 'openmv' or 'mlcam', not %r" % (name,))
    uml = None if name == "mlcam" or stream else _platform.firmware_runtime()
    if name == "openmv" and not uml:
        raise ValueError(
            "only the 'mlcam' engine streams"
            if stream
            else "this board has no OpenMV runtime; leave out engine="
        )
    plan = _stored_plan(path)
    options = path, name, uml, stream, bool(old_keywords.get("load_to_fb")), plan
    if not plan:
        return _platform.tidily(_load, *options)
    try:
        return _load(*options)
    finally:
        plan.source.close()


def plan_path(model_path: str) -> str:
    stem, _, suffix = model_path.rpartition(".")
    return (stem if stem and "/" not in suffix else model_path) + ".plan"


def _stored_plan(model_path: str) -> "StoredPlan | None":
    if not _platform.trusts_plans():
        return None
    try:
        os.stat(plan_path(model_path))
    except OSError:
        return None
    from ml.model import stored

    return stored.read(plan_path(model_path), model_path)


def _load(
    path: str,
    name: "str | None",
    uml: "Any",
    stream: "bool | None",
    load_to_fb: bool,
    plan: "StoredPlan | None",
) -> "tuple[Engine, dict[str, Any]]":
    refusals: dict[str, Any] = {}

    def attempt(name: str) -> "Any":
        if name == "openmv":
            loaded = _load_firmwares(uml, path, load_to_fb, plan, refusals)
        elif uml:
            loaded = _load_instead(path, stream, plan, refusals)
        else:
            loaded = _load_ours(path, stream, plan)
        return loaded and (loaded, loaded[1]["output_shape"])

    loaded = choose(engines_to_try(name, bool(uml)), attempt)
    if loaded:
        return loaded
    from ml.openmv.engine import with_cause

    message = with_cause(path, *refusals["openmv"])
    if "mlcam" in refusals:
        message += ". The 'mlcam' engine cannot run it either: " + refusals["mlcam"]
    raise ValueError(message)


def _load_firmwares(
    uml: "Any", path: str, load_to_fb: bool, plan: "StoredPlan | None", refusals: "dict[str, Any]"
) -> "tuple[Engine, dict[str, Any]] | None":
    from ml.openmv.engine import Engine, Refusal

    try:
        engine = Engine(uml, path, load_to_fb, plan)
    except Refusal as refusal:
        refusals["openmv"] = refusal.args
        return None
    return engine, engine.facts()


def _load_instead(
    path: str, stream: "bool | None", plan: "StoredPlan | None", refusals: "dict[str, Any]"
) -> "tuple[Engine, dict[str, Any]] | None":
    """Our engine, after the firmware's."""
    _platform.unload("ml.openmv")
    try:
        return _load_ours(path, stream, plan)
    except (ValueError, MemoryError) as error:
        refusals["mlcam"] = str(error)
        return None


def _load_ours(
    path: str, stream: "bool | None", plan: "StoredPlan | None"
) -> "tuple[Engine, dict[str, Any]]":
    from ml.model import own_engine

    return own_engine.load(path, stream, plan)
