"""What the tests share: where their data is, and how they skip when something is absent."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GOLDEN = ROOT / "tests" / "golden"
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted(ROOT.glob("docs/*.md")),
    ROOT / "models/README.md",
]
CORPUS = Path(os.environ.get("MLCAM_CORPUS", ROOT.parent / "shared" / "corpus")).resolve()
NO_CORPUS = f"no corpus at {CORPUS}; set MLCAM_CORPUS"


def corpus(name=""):
    """A path in the corpus of other people's models and photos, which is not in this project."""
    if not CORPUS.is_dir():
        pytest.skip(NO_CORPUS)
    return CORPUS / name


def need(program):
    """The path of a system program."""
    return shutil.which(program) or pytest.skip(f"{program} is not installed; see .ci/run")


def peak_memory(argv):
    """In bytes, of an mlcam command that must succeed."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    code = f"import sys, mlcam.cli; assert not mlcam.cli.main(sys.argv[1:]); {report}"
    return 1024 * int(subprocess.check_output([sys.executable, "-c", code, *argv]).split()[-1])
