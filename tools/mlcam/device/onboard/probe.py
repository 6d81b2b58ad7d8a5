"""Says what a board is and can do."""

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def optional(name: str) -> "Any":
    try:
        return __import__(name)
    except ImportError:
        return None


def _version(omv: "Any") -> "list[int] | None":
    if not hasattr(omv, "version_minor"):
        return None
    parts = omv.version_major, omv.version_minor
    return [part() if callable(part) else part for part in parts]


def _mounts() -> "dict[str, str]":
    try:
        return {path: type(volume).__name__ for volume, path in optional("vfs").mount()}
    except (AttributeError, TypeError):
        return {}  # older firmware does not list them


def describe() -> "dict[str, Any]":
    gc.collect()
    omv = optional("omv")
    return {
        "machine": getattr(sys.implementation, "_machine", sys.platform),
        "build": getattr(sys.implementation, "_build", ""),
        "version": sys.implementation.version[:3],
        "mpy": getattr(sys.implementation, "_mpy", 0),
        "profile": getattr(optional("machine"), "PROFILE", ""),
        "omv_arch": omv.arch() if hasattr(omv, "arch") else "",
        "omv_version": _version(omv),
        "has_uml": bool(optional("uml")),
        "has_deflate": bool(optional("deflate")),
        "has_sha256": hasattr(optional("hashlib"), "sha256"),
        "heap_free": gc.mem_free(),  # type: ignore[attr-defined]
        "boot_folder": os.getcwd(),
        "root_names": os.listdir("/"),
        "path": sys.path,
        "mounts": _mounts(),
    }


def is_frozen(name: str) -> bool:
    path = sys.path[:]
    sys.path[:] = [".frozen"]
    sys.modules.pop(name, None)
    try:
        return bool(optional(name))
    except Exception:
        return True  # it is there, though it does not start
    finally:
        sys.path[:] = path


def imported_ml() -> "tuple[str, str]":
    """The file that `import ml` gives a script, and its version if it is mlcam's."""
    ml = optional("ml")
    # A version proves nothing, as a camera's own ml may have one too.
    return getattr(ml, "__file__", ""), ml.__version__ if hasattr(ml, "Frame") else ""


def enter_bootloader() -> None:
    __import__("machine").bootloader()
