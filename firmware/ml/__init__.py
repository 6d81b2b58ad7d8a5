"""Run .tflite models on a MicroPython camera, with the API of OpenMV's ml."""

from ml._platform import absolute, is_esp32, submodule

__path__ = absolute(__path__)  # first, since each package below takes its own path from this

if is_esp32:
    submodule("ml.native", "esp32").load_usual_blobs()

from ml.model import Model
from ml.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ml.frame import Frame
    from ml.preprocessing import Normalization

__all__ = ("Frame", "Model", "Normalization", "Tensor")
__version__ = "0.1.0"


def __getattr__(name: str) -> "Any":
    # Scripts use ml.utils without importing it, and a board should pay only for what it uses.
    home = {"Frame": "frame", "Normalization": "preprocessing"}.get(name)
    if not home:
        return submodule("ml", name)
    value = globals()[name] = getattr(submodule("ml", home), name)
    return value
