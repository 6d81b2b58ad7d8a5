"""The user's own modules, in place of those that the emulator lacks."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from mlcam.cli import main


def test_objects_stand_in_for_modules_and_packages(camera):
    radio = Mock()
    modules = {"lora": radio, "sensors.air": SimpleNamespace(read=lambda: 21.5)}
    script = "from sensors.air import *\nimport lora\nlora.Lora(band=868).send(read())"
    camera.run_source(script, modules=modules)
    radio.Lora.return_value.send.assert_called_once_with(21.5)
    with pytest.raises(ImportError, match=r"'lora'.*not emulated.*modules="):
        camera.run_source("import lora")


def test_a_stand_in_is_laid_over_our_module_of_its_name(camera):
    script = "from machine import CAN, LED\nLED(CAN).on()"
    run = camera.run_source(script, modules={"machine": SimpleNamespace(CAN=2)})
    assert run.leds == {"LED_GREEN": [1]}


def test_a_folder_of_stand_ins_has_the_board_s_modules_and_the_pc_s(tmp_path, capsys):
    files = {
        "fakes/imu.py": "import numpy, time\npitch = lambda: time.sleep(3) or numpy.mean([1, 4])",
        "fakes/pyb.py": "import pyb\ndef CAN(): return pyb.millis()",
        "fakes/chips/__init__.py": "from .air import LEVEL",
        "fakes/chips/air.py": "LEVEL = 7",
        "imu.py": "raise OSError('the real driver')",
        "main.py": "import chips, imu, pyb\nprint(imu.pitch(), pyb.CAN(), chips.LEVEL)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert main(["run", str(tmp_path / "main.py"), "--modules", str(tmp_path / "fakes")]) == 0
    assert capsys.readouterr().out == "2.5 3000 7\n"
    assert main(["run", str(tmp_path / "main.py"), "--modules", str(tmp_path / "absent")]) == 1
    assert "absent is not a folder" in capsys.readouterr().err


def test_a_project_s_own_copy_of_a_library_comes_first(camera, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/mqtt.py").write_text("print('mine')")
    assert camera.run_source("import mqtt", sdcard=tmp_path).lines == ["mine"]


def test_frames_need_not_be_kept(camera):
    script = """
    import csi
    cam = csi.CSI(); cam.reset(); cam.pixformat(csi.GRAYSCALE); cam.framesize(csi.QQQVGA)
    while True: print(cam.snapshot().width())
    """
    run = camera.run_source(script, frames=2, keep_frames=False)
    assert (run.lines, run.frames) == (["80", "80"], [])
