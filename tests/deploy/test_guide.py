"""Follows docs/guide.md from its second step, as a reader with no model of their own would."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT
from support.scoring import EXPORTS, PHOTOS

GUIDE = (ROOT / "docs/guide.md").read_text()
STEPS = GUIDE[GUIDE.index("## 2.") :]
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", STEPS, re.DOTALL | re.MULTILINE)


@pytest.mark.slow
def test_the_guide_leads_from_a_float_model_to_a_board(mlcam, serve):
    shutil.copytree(PHOTOS.parent, "photos")
    shutil.copy(EXPORTS / "labels.txt", ".")
    shutil.copy(EXPORTS / "cls_float.tflite", "classifier.tflite")
    board = serve("--board", "openmv-rt1062")

    def run(command):
        program, *words = shlex.split(command)
        if program == "pytest":
            return subprocess.check_output([sys.executable, "-m", "pytest", *words], text=True)
        port = ["--port", board.port] if words[0] in ("deploy", "verify") else []
        return mlcam(*words, *port).out

    for language, block in BLOCKS:
        first, *rest = block.splitlines()
        if language == "python":
            Path(first.removeprefix("# ")).write_text(block)
        elif language == "text":  # a command, and some of the lines that it prints
            assert set(rest) <= set(run(first.removeprefix("$ ")).splitlines())
        else:
            for command in block.splitlines():
                run(command)

    assert len(list(Path("seen").iterdir())) == len(list((PHOTOS / "cat").iterdir()))
    labels = board.value("ml.Model('small.tflite').labels", "import ml")
    assert labels == Path("labels.txt").read_text().split()
