"""What the tests share: where their data is, and how they skip when something is absent."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "tests" / "golden"
CORPUS = Path(os.environ.get("MLCAM_CORPUS", ROOT.parent / "shared" / "corpus")).resolve()


def corpus(name=""):
    """A path in the corpus of other people's models and photos, which is not in this project."""
    if not CORPUS.is_dir():
        pytest.skip(f"no corpus at {CORPUS}; set MLCAM_CORPUS")
    return CORPUS / name


def need(program):
    """The path of a system program."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed; see .ci/run")
