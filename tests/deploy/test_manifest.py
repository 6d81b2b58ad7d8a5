import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, machines, need
from support.virtual import dense_model

SCRIPT = """
import sys, ml
def fill(buffer, shape, dtype):
    buffer[:] = bytes(range(0, 240, 10))
print(ml.Model("/rom/net.tflite").predict([fill])[0].tolist(), end="|")
print(sorted(name for name in sys.modules if "blobs." in name))
"""


@pytest.mark.slow
def test_frozen_firmware_runs_a_model(tmp_path, monkeypatch):
    need("arm-none-eabi-gcc")
    rom = {"net.tflite": dense_model()}
    from_files = machines.run("m7", SCRIPT, rom=rom)

    Path("manifest.py").write_text(f"include({str(ROOT / 'firmware')!r}, arch='armv7emsp')")
    Path("README.md").touch()  # by which the build knows micropython-lib, which is not needed
    monkeypatch.setenv("MICROPY_MPYCROSS", str(Path(sys.executable).with_name("mpy-cross")))
    settings = {
        "TOP": machines._built("core", [], machines._download) / "micropython",
        "BUILD": tmp_path / "build",
        "FROZEN_MANIFEST": tmp_path / "manifest.py",
        "MPY_LIB_DIR": tmp_path,
    }
    make = [need("make"), "-s", "-j2", "-C", ROOT / "tests" / "port"]
    subprocess.run([*make, *(f"{name}={value}" for name, value in settings.items())], check=True)

    monkeypatch.setattr(machines, "_firmware", lambda _: tmp_path / "build" / "firmware.elf")
    monkeypatch.setattr(machines, "_package", lambda: ".frozen")
    assert machines.run("m7", SCRIPT, rom=rom) == from_files
    assert "ml.blobs.engine_m4" in from_files
