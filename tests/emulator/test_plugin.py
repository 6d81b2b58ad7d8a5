"""The pytest plugin, and the `Camera` behind its fixture."""

import subprocess
import sys

import numpy as np
import pytest

from support.graphs import identity


def test_loading_the_plugin_imports_nothing_else():
    code = (
        "import sys, pytest; before = set(sys.modules); import host_sim.pytest_plugin; "
        "print(*sorted(set(sys.modules) - before))"
    )
    added = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert added.split() == ["host_sim", "host_sim.pytest_plugin"]


@pytest.mark.parametrize("board", ["openmv-rt1062", "pico2"])
def test_predictions_are_kept_as_they_were_returned(camera, tmp_path, board):
    (tmp_path / "m.tflite").write_bytes(identity((1, 3), "int8", scale=1.0))
    (tmp_path / "main.py").write_text("""
import ml
model = ml.Model("m.tflite", postprocess=lambda model, inputs, outputs: {"raw": outputs})
for first in (1, 4):
    def fill(buffer, shape, dtype):
        buffer[:] = bytes(range(first, first + 3))
    model.predict([fill])["raw"].clear()
""")
    arrays = [
        result["raw"][0] for result in camera.run(tmp_path / "main.py", board=board).predictions
    ]
    assert [type(array) for array in arrays] == [np.ndarray] * 2
    assert np.concatenate(arrays).tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.camera(board="openmv-h7")
def test_a_marker_sets_options_and_a_run_overrides_them(camera):
    script = "import omv; print(omv.board_type())"
    assert camera.run_source(script).lines == ["H7"]
    assert camera.run_source(script, board="openmv-n6").lines == ["N6"]


def test_a_frame_of_the_wrong_kind_is_refused(camera):
    with pytest.raises(ValueError, match=r"uint8 array .* not float64"):
        camera.feed(np.zeros((4, 4, 3))).run_source("pass")


def test_mistakes_in_a_test_are_named(camera):
    with pytest.raises(ValueError, match="empty list"):
        camera.feed([])
    with pytest.raises(TypeError, match="no option bord; use board"):
        camera.run_source("pass", bord="pico")
    with pytest.raises(FileNotFoundError, match=r"absent/main\.py"):
        camera.run("absent/main.py")


def test_a_failure_is_reported_in_the_scripts_terms(pytester):
    pytester.makepyfile(
        main="print('so far so good')\nimport ml\nml.Model('absent.tflite')",
        test_it="def test_it(camera):\n    camera.run('main.py')",
    )
    result = pytester.runpytest_inprocess("--tb=short")
    result.stdout.fnmatch_lines(["main.py:3: in <module>", "*ENOENT: absent.tflite", "so far*"])
    result.stdout.no_fnmatch_line("*host_sim*")
