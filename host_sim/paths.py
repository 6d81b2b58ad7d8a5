"""Where the project's data lies: inside this package in a wheel, beside it in a checkout."""

from pathlib import Path

import ml

_HERE = Path(__file__).parent
_DATA = _HERE / "data" if (_HERE / "data").is_dir() else _HERE.parent

BOARDS = _DATA / "boards"
EXAMPLES = _DATA / "examples"
MODELS = _DATA / "models"
STUBS = _DATA / "stubs"
ML = Path(ml.__file__).parent
