"""Checks the arguments of `ml.Model`, and finds the file and the runtime that they name."""

import os

from ml import _platform
from ml._platform import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ENOENT = const(2)
_FOLDER = const(0x4000)  # in a file's mode
_RENAMED = {"person_detection": "person_detect"}  # as OpenMV's files have been since 4.7


def settle(
    path: "Any",
    postprocess: "Any",
    layout: "str | None",
    engine: "str | None",
    stream: "bool | None",
    keywords: "dict[str, object]",
) -> "tuple[str, Any]":
    """The path as text, and the firmware's `uml` if it is there and may be tried."""
    path = path_text(path)
    _check(path, postprocess, layout, keywords)
    return path, _runtime(engine, stream)


def path_text(path: "Any") -> str:
    if hasattr(path, "__fspath__"):
        path = path.__fspath__()
    if isinstance(path, bytes):
        path = path.decode()
    if not isinstance(path, str):
        raise TypeError("the model's path must be a string, not %s" % type(path).__name__)
    if path and "." not in path and "/" not in path:
        return _built_in(path)
    return path


def _check(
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


def _runtime(name: "str | None", stream: "bool | None") -> "Any":
    if name not in (None, "openmv", "mlcam"):
        raise ValueError("engine must be 'openmv' or 'mlcam', not %r" % (name,))
    uml = None if name == "mlcam" or stream else _platform.firmware_runtime()
    if name == "openmv" and not uml:
        raise ValueError(
            "only the 'mlcam' engine streams"
            if stream
            else "this board has no OpenMV runtime; leave out engine="
        )
    return uml


def _built_in(name: str) -> str:
    """For a name such as "trained": a file in the current folder, or else in /rom."""
    files = [stem + ".tflite" for stem in (name, _RENAMED.get(name, name))]
    for file in [name] + files + ["/rom/" + file for file in files]:
        try:
            if not os.stat(file)[0] & _FOLDER:
                return file
        except OSError:
            pass
    raise OSError(
        _ENOENT,
        "no model is built in as '%s'; supply %s or /rom/%s, with its labels in a .txt beside it"
        % (name, files[0], files[-1]),
    )
