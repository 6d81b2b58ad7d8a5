"""MicroPython finds a package's modules by the relative path at which it found the package."""

import shutil
import subprocess

import pytest

from host_sim.paths import ML, MODELS
from support import need

SCRIPT = f"""
import os, ml
os.chdir("photos")
from ml.postprocessing.mediapipe import BlazeFace
model = ml.Model("{MODELS}/blazeface_front_128.tflite", postprocess=BlazeFace())
print(model.predict([ml.Frame(b"abcd", 2, 2, "GRAYSCALE")]), ml.utils.sigmoid(0))
"""


@pytest.mark.parametrize("folder", ["", "lib"])
def test_imports_go_on_after_chdir(tmp_path, folder):
    shutil.copytree(ML, tmp_path / folder / "ml")
    (tmp_path / "photos").mkdir()
    command = [need("micropython"), "-X", "heapsize=8M", "-c", SCRIPT]
    result = subprocess.run(
        command, cwd=tmp_path, env={"MICROPYPATH": ":lib"}, capture_output=True, text=True
    )
    assert result.stdout + result.stderr == "[] 0.5\n"


def test_the_emulator_loses_a_scripts_own_package_as_a_board_does(camera, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/early.py").touch()
    (tmp_path / "mine/late.py").touch()
    (tmp_path / "main.py").write_text("import os, mine.early\nos.chdir('/rom')\nimport mine.late")
    with pytest.raises(ImportError, match=r"mine\.late"):
        camera.run(tmp_path / "main.py")
