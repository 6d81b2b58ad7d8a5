"""Computers for which some of the dependencies have no wheel."""

import os
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from host_sim.paths import MODELS
from support import ROOT

DEPENDENCIES = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
SCARCE = {"ai-edge-litert", "mpy-cross", "unicorn"}
MODEL = MODELS / "blazeface_front_128.tflite"


def asked_for(system, machine, python):
    computer = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    requirements = map(Requirement, DEPENDENCIES)
    return [each for each in requirements if not each.marker or each.marker.evaluate(computer)]


@pytest.mark.parametrize(
    ("system", "machine", "python", "lacking"),
    [
        ("darwin", "x86_64", "3.11", set()),
        ("darwin", "x86_64", "3.12", {"ai-edge-litert"}),
        ("darwin", "arm64", "3.13", set()),
        ("win32", "ARM64", "3.13", {"mpy-cross", "unicorn"}),
        ("win32", "AMD64", "3.13", set()),
        ("linux", "x86_64", "3.13", set()),
        ("linux", "aarch64", "3.13", set()),
    ],
)
def test_pip_is_asked_for_all_that_exists_and_no_more(system, machine, python, lacking):
    assert SCARCE - {each.name for each in asked_for(system, machine, python)} == lacking


@pytest.mark.parametrize(("python", "takes_numpy_2"), [("3.11", False), ("3.12", True)])
def test_the_old_litert_of_an_intel_mac_gets_numpy_1(python, takes_numpy_2):
    numpy = [each for each in asked_for("darwin", "x86_64", python) if each.name == "numpy"]
    assert all("2.0" in each.specifier for each in numpy) == takes_numpy_2


@pytest.fixture
def mlcam_without(tmp_path):
    """Runs a command as if these modules were not installed, in the processes it starts too."""

    def run(modules, *arguments):
        hide = f"import sys; sys.modules.update(dict.fromkeys({modules.split()}))"
        (tmp_path / "sitecustomize.py").write_text(hide)
        command = [sys.executable, "-m", "mlcam", *arguments]
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("module", "arguments", "remedy"),
    [
        ("mpy_cross", ["bundle", "-o", "out"], "pip install mpy-cross"),
        (
            "ai_edge_litert tflite_micro",
            ["bench", ROOT / "examples/colours.tflite"],
            "only for Python 3.11",
        ),
    ],
)
def test_a_command_says_what_it_lacks(mlcam_without, module, arguments, remedy):
    result = mlcam_without(module, *arguments)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and line.startswith("mlcam: ") and remedy in line


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", [["demo"], ["check", MODEL], ["inspect", MODEL], ["deploy", "--help"]]
)
def test_the_rest_works_without_them(mlcam_without, arguments):
    result = mlcam_without("ai_edge_litert mpy_cross unicorn", *arguments)
    assert (result.returncode, result.stderr) == (0, "")
