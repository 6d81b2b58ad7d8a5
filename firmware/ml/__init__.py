"""Run .tflite models on a MicroPython camera, with the API of OpenMV's ml."""

from ml._platform import absolute, is_esp32, submodule

__path__ = absolute(__path__)  # first, since each package below takes its own path from this

if is_esp32:
    submodule("ml.native", "esp32").load_usual_blobs()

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
    # Scripts use ml.utils without importing it, and a board should pay only for what it uses.
    return submodule("ml", name)
