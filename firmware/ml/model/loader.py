"""Checks a model's file, and finds the engine that will run it."""

from ml import _platform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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


def check_options(path: str, postprocess: "Any", layout: "str | None", keywords: dict) -> None:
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


def load(path: str, name: "str | None", stream: "bool | None", old_keywords: dict) -> tuple:
    """(engine, the model's read-only attributes)."""
    if name not in (None, "openmv", "mlcam"):
        raise ValueError("engine must be 'openmv' or 'mlcam', not %r" % (name,))
    uml = None if name == "mlcam" or stream else _platform.firmware_runtime()
    if name == "openmv" and not uml:
        raise ValueError(
            "only the 'mlcam' engine streams"
            if stream
            else "this board has no OpenMV runtime; leave out engine="
        )
    if not uml:
        return _load_ours(path, stream)

    loaded, refusal = _load_firmwares(uml, path, bool(old_keywords.get("load_to_fb")))
    # The firmware loads a model with outputs that ulab cannot hold, and fails in `predict`.
    if loaded and (name or all(0 < len(shape) <= 4 for shape in loaded[1]["output_shape"])):
        return loaded
    del loaded
    ours = ""
    if name is None:
        _platform.unload("ml.openmv")
        try:
            return _load_ours(path, stream)
        except (ValueError, MemoryError) as error:
            ours = ". The 'mlcam' engine cannot run it either: %s" % error
    if not refusal:
        return load(path, "openmv", stream, old_keywords)
    from ml.openmv.engine import with_cause

    raise ValueError(with_cause(path, *refusal) + ours)


def _load_firmwares(uml: "Any", path: str, load_to_fb: bool) -> tuple:
    """((engine, attributes), None), or (None, the refusal's arguments)."""
    from ml.openmv.engine import Engine, Refusal

    try:
        engine = Engine(uml, path, load_to_fb)
    except Refusal as refusal:
        return None, refusal.args
    return (engine, engine.facts()), None


def _load_ours(path: str, stream: "bool | None") -> tuple:
    from ml.model import own_engine

    return own_engine.load(path, stream)
