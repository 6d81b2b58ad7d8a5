"""The stubs with which an editor completes a camera's modules."""

import subprocess
import sys

import pytest

import make_stubs
from host_sim.paths import STUBS

SCRIPT = """
import csi, image, sensor
from ulab import numpy as np
reveal_type(csi.CSI().snapshot().binary([(0, 9)]).find_blobs([(0, 9)])[0].cx)
reveal_type(image.Image(8, 8, sensor.GRAYSCALE).to_ndarray("f").shape)
reveal_type(np.linalg.inv(np.zeros((2, 2), dtype=np.float) + 1).T)
sensor.set_auto_gain(False, gain_db=3)
sensor.set_auto_gian(False)
np.abs
"""


def test_they_are_what_the_emulator_has():
    on_disk = {path: path.read_text("utf-8") for path in STUBS.rglob("*.pyi")}
    assert on_disk == make_stubs.stubs(), "run `python tools/make_stubs.py`"


@pytest.mark.slow
def test_a_type_checker_follows_a_camera_script(tmp_path):
    (tmp_path / "main.py").write_text(SCRIPT)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nmypy_path = {STUBS}")
    command = [sys.executable, "-m", "mypy", "--no-error-summary", "main.py"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    wanted = ["int", "tuple[int, ...]", "ndarray", 'no attribute "set_auto_gian"', '"abs"']
    for line, words in zip(lines.splitlines(), wanted, strict=True):
        assert words in line
