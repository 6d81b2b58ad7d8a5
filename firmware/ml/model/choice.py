"""Chooses between the firmware's runtime and our own engine, on a board that has both."""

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


def load(
    path: str,
    name: "str | None",
    uml: "Any",
    stream: "bool | None",
    load_to_fb: bool,
    plan: "StoredPlan | None",
) -> "tuple[Engine, dict[str, Any]]":
    """(engine, the model's read-only attributes)."""
    refusals: dict[str, Any] = {}

    def attempt(name: str) -> "Any":
        if name == "openmv":
            loaded = _load_firmwares(uml, path, load_to_fb, plan, refusals)
        else:
            loaded = _load_instead(path, stream, plan, refusals)
        return loaded and (loaded, loaded[1]["output_shape"])

    loaded = choose(engines_to_try(name, True), attempt)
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
        from ml.model import own_engine

        return own_engine.load(path, stream, plan)
    except (ValueError, MemoryError) as error:
        refusals["mlcam"] = str(error)
        return None
