"""Run .tflite models on a MicroPython camera, with the API of OpenMV's ml."""

from ml.frame import Frame
from ml.model import Model
from ml.preprocessing import Normalization
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ("Frame", "Model", "Normalization", "Tensor")
__version__ = "0.1.0"


def __getattr__(name: str) -> "Any":
    # Scripts use these without importing them, and a board should pay only for what it uses.
    if name in ("apps", "layout", "postprocessing", "utils"):
        return __import__("ml." + name, None, None, (name,))
    raise AttributeError("module 'ml' has no attribute '%s'" % name)
