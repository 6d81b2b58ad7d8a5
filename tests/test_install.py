"""The built wheel, installed and used far from the checkout."""

import subprocess
import sys
import zipfile

import pytest
from PIL import Image

from support import ROOT

pytestmark = pytest.mark.slow


def output(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "build", "--outdir", folder, cwd=ROOT)  # by way of the sdist
    return next(folder.glob("*.whl"))


def test_the_wheel_installs_three_names_and_works_in_an_empty_folder(wheel, tmp_path):
    names = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in names if not name.endswith("-info")} == {"host_sim", "ml", "mlcam"}

    typed = {"ml/py.typed", "host_sim/py.typed", "host_sim/data/stubs/csi.pyi"}
    assert typed <= set(zipfile.ZipFile(wheel).namelist())

    programs, empty = tmp_path / "venv/bin", tmp_path / "empty"
    empty.mkdir()
    output(sys.executable, "-m", "venv", programs.parent, cwd=empty)
    output(programs / "pip", "install", "-q", "--no-compile", wheel, cwd=empty)
    assert output(programs / "mlcam", "demo", cwd=empty).startswith("face at [")
    assert Image.open(empty / "demo.png").size == (512, 512)
    assert "pico2" in output(programs / "mlcam", "boards", cwd=empty)
    output(programs / "mlcam", "bundle", "--board", "pico2", "-o", "out", cwd=empty)
    assert list(empty.glob("out/ml/blobs/engine_*.mpy"))
    output(programs / "mlcam", "examples", "mine", cwd=empty)
    assert "len:" in output(programs / "mlcam", "run", "mine/properties.py", cwd=empty)
    assert {"colours.tflite", "test_doorbell.py"} < {path.name for path in empty.glob("mine/*")}
    assert "venv" in output(programs / "python", "-c", "import ml; print(ml.__file__)", cwd=empty)
