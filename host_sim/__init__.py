"""The emulator: stand-ins for what a camera's firmware provides.

`Camera` runs a script and reports what it did. It is imported on demand, since pytest loads this
package for every project.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from host_sim.testing import Camera

__all__ = ["Camera"]


def __getattr__(name: str) -> Any:
    if name != "Camera":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from host_sim.testing import Camera

    return Camera
