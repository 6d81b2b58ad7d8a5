"""What a load accepts but warns of: once, on standard error, on every platform."""

import subprocess

import pytest

import ml
from host_sim.paths import ML
from support import need
from support.graphs import identity
from support.machines import run

SCRIPT = """
import ml
for _ in range(2):
    model = ml.Model("%s", postproces=print, load_to_fb=True)
print(len(model.labels))
"""
MODEL = identity((1, 3), "int8", scale=0.5, zero_point=1)
FILES = {"pets.tflite": MODEL, "pets.txt": b"name\ncat\ndog\nfox\n"}


@pytest.fixture
def folder(tmp_path):
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)
    return tmp_path


def assert_warned(lines):
    keyword, count = lines
    assert "ignores postproces=" in keyword
    assert "pets.txt has the wrong count of labels: 4, where the outputs suggest 3" in count


def test_in_plain_python(folder, capsys):
    exec(SCRIPT % (folder / "pets.tflite"), {})
    printed = capsys.readouterr()
    assert printed.out == "4\n"
    assert_warned(printed.err.splitlines())


def test_in_each_run_of_the_emulator(camera, folder):
    for _ in range(2):
        assert_warned(camera.run_source(SCRIPT % "pets.tflite", sdcard=folder).warnings)


def test_on_micropython(folder):
    command = [need("micropython"), "-c", SCRIPT % "pets.tflite"]
    path = {"MICROPYPATH": str(ML.parent)}
    result = subprocess.run(command, cwd=folder, env=path, capture_output=True, text=True)
    assert result.stdout == "4\n"
    assert_warned(result.stderr.splitlines())


def test_on_a_firmware_with_no_standard_error():
    assert_warned(run("m7", SCRIPT % "/rom/pets.tflite", rom=FILES).splitlines()[:-1])


@pytest.mark.parametrize("text", ["# pets\na\nb\nc", '["a", "b", "c"]', "a,b,c", ""])
def test_labels_that_fit_no_output_are_kept_as_typed(folder, capsys, text):
    (folder / "pets.txt").write_text(text)
    assert ml.Model(folder / "pets.tflite").labels == text.splitlines()
    assert "pets.txt" in capsys.readouterr().err
