"""The models that come with mlcam, by the names that scripts and the docs give them."""

import os
from pathlib import PurePosixPath

from host_sim.paths import MODELS

MODEL_HELP = "a .tflite file, or the bundled model's name"


def model_path(name: str) -> str:
    """The bundled file that a name or a /rom path means, unless a file has that name already.

    The name may stop short at the suffix or at an underscore, as `blazeface` does.
    """
    given = PurePosixPath(name.lower())
    if not os.path.isfile(name) and str(given.parent) in (".", "/rom"):
        for path in sorted(MODELS.glob("*.tflite")):
            if given.name in (path.name, path.stem) or path.name.startswith(given.name + "_"):
                return str(path)
    return name
