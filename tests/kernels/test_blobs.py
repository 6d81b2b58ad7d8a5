"""The committed blobs, and the script that builds them."""

import subprocess
import sys
from dataclasses import replace

import pytest

import build_blobs
from host_sim.boards import cpus, mpy
from host_sim.boards.cpus import Feature
from mlcam.bench.cpu import Cpu
from support.cpus import need_cpu


@pytest.mark.slow
def test_committed_blobs_rebuild_to_the_same_bytes():
    command = [sys.executable, build_blobs.__file__, "--check"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert set(mpy.FOLDER.glob("*.mpy")) < {blob.path for blob in build_blobs.all_blobs()}


@pytest.fixture
def blob_of(tmp_path, monkeypatch):
    monkeypatch.setattr(build_blobs, "CACHE", tmp_path / "cache")

    def make(source, target="m4"):
        (tmp_path / "trial.c").write_text(source)
        return build_blobs.Blob("trial", target, [tmp_path / "trial.c"], tmp_path)

    return make


def test_check_notices_a_changed_source_and_writes_nothing(blob_of, capsys):
    blob = blob_of("int start(int x) { return x + 1; }")
    assert build_blobs.build(blob, False, None) and build_blobs.build(blob, True, None)
    before = blob.path.read_bytes()
    assert not build_blobs.build(blob_of("int start(int x) { return x + 2; }"), True, None)
    assert "trial_m4.mpy is out of date" in capsys.readouterr().err
    assert blob.path.read_bytes() == before


@pytest.mark.parametrize(
    "source, message",
    [
        ("int calls; int start(void) { return calls++; }", "no writable data"),
        ("float start(float x) { return x * 3; }", "undefined symbol"),
        (
            'const char *const t[] = {"a", "bc"}; int start(int i) { return *t[i]; }',
            "depends on its address",
        ),
    ],
)
def test_code_that_cannot_run_anywhere_is_refused(blob_of, source, message):
    with pytest.raises(build_blobs.BuildError, match=message):
        build_blobs.machine_code(blob_of(source, "rv32"))


@pytest.mark.parametrize("size", [2, 15, 16, 2047, 2048, 300_000])
def test_code_comes_back_out_of_its_file(tmp_path, size):
    code = (bytes(range(251)) * 1200)[:size]
    path = tmp_path / "blob.mpy"
    path.write_bytes(mpy.wrap(code, "x64"))
    assert mpy.unwrap(path) == code
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(ValueError, match="damaged"):
        mpy.unwrap(path)


@pytest.mark.parametrize(
    "architecture, builds, probes",
    [
        ("armv6m", "m0", ""),
        ("armv7emdp", "m0 m4", "m0"),
        ("rv32imc", "rv32", ""),
        ("xtensa", "", ""),
    ],
)
def test_board_gets_the_blobs_it_may_choose(architecture, builds, probes):
    files = [path.stem.rpartition("_") for path in mpy.files_for(architecture)]
    assert [target for blob, _, target in files if blob == "engine"] == builds.split()
    assert [target for blob, _, target in files if blob == "probe"] == probes.split()


def test_the_loaders_table_is_the_built_one():
    assert (mpy.FOLDER / "__init__.py").read_text() == build_blobs.loaders_table()


def test_a_variant_serves_only_its_blobs_and_only_cpus_with_its_features(monkeypatch):
    variant = replace(cpus.TARGETS["m4"], name="trial", needs=Feature.HELIUM, only=("imaging",))
    monkeypatch.setattr(cpus, "_TARGETS", (variant, cpus.TARGETS["m4"], cpus.TARGETS["m0"]))
    chosen = [
        cpus.CPUS[cpu].target(blob).name
        for cpu, blob in [("m55", "imaging"), ("m55", "engine"), ("m7", "imaging")]
    ]
    assert chosen == ["trial", "m4", "m4"]


def test_a_blob_is_compiled_again_only_when_a_header_changes(blob_of, tmp_path, monkeypatch):
    (tmp_path / "answer.h").write_text("#define ANSWER 1")
    blob = blob_of('#include "answer.h"\nint start(void) { return ANSWER; }')
    first = build_blobs.cached_code(blob)
    with monkeypatch.context() as patch:
        patch.delattr(build_blobs, "machine_code")
        assert build_blobs.cached_code(blob) == first
    (tmp_path / "answer.h").write_text("#define ANSWER 2")
    assert first != build_blobs.cached_code(blob) == build_blobs.machine_code(blob)


def test_the_probe_finds_helium_on_an_m55_and_the_loader_then_takes_it():
    need_cpu("m55")
    found = Feature(Cpu("m55").function(mpy.code_of("probe", "m0"))(bytearray(4)))
    assert found == Feature.DSP | Feature.FPU | Feature.HELIUM
    for blob in "int8", "imaging":
        assert cpus.choose(blob, "armv7emdp", found).name == "mve"
        assert cpus.choose(blob, "armv7emdp", found & ~Feature.HELIUM).name == "m4"
