"""How a script is run: its imports, its end, its errors, and what it cannot leak."""

import builtins
import io
import math
import os
import random
import sys
import time
import traceback

import numpy as np
import pytest

from host_sim import Camera
from host_sim.emulator import context

CAMERA = """
import sensor
sensor.reset(); sensor.set_pixformat(sensor.RGB565); sensor.set_framesize(sensor.QQQVGA)
"""
MODEL = '"/rom/blazeface_front_128.tflite"'


@pytest.mark.parametrize(
    "handler",
    ["except:", "except Exception:", "except BaseException as e:"],
)
def test_no_handler_catches_the_end_of_the_input(camera, handler):
    script = f"""{CAMERA}
while True:
    try:
        sensor.snapshot()
        print("frame")
    {handler}
        print("caught")
"""
    assert camera.run_source(script, frames=2).lines == ["frame", "frame"]


def test_a_finally_block_cannot_hold_the_run_open(camera):
    script = f"{CAMERA}while True:\n try: print(sensor.snapshot().width())\n finally: continue"
    assert camera.run_source(script, frames=2).lines == ["80", "80"]


def test_a_finally_block_can_tidy_up(camera):
    script = f"""{CAMERA}
try:
    while True:
        sensor.snapshot()
finally:
    left = 3
    while left:
        print(left)
        left -= 1
"""
    assert camera.run_source(script, frames=2).lines == ["3", "2", "1"]


def test_a_handler_in_the_users_own_module_does_not_catch_the_end(camera, tmp_path):
    grab = (
        "def grab():\n    try:\n        return sensor.snapshot()\n    except:\n        print('!')"
    )
    (tmp_path / "eye.py").write_text(CAMERA + grab)
    (tmp_path / "main.py").write_text("import eye\nfor i in range(9): print(eye.grab().width())")
    assert camera.run(tmp_path / "main.py", frames=2).lines == ["80", "80"]


def test_seconds_end_a_script_that_takes_no_snapshot(camera):
    assert camera.run_source("while True: pass", seconds=0.5).ms == 500


@pytest.mark.parametrize("before", ["", "sensor.snapshot()"])
def test_a_script_that_only_waits_is_ended_in_the_end(camera, before):
    run = camera.run_source(f"{CAMERA}import time\n{before}\nwhile True: time.sleep_ms(500)")
    assert run.ms == pytest.approx(600_000, abs=600)
    assert "--seconds" in run.warnings[0]


def test_a_time_lapse_may_wait_for_hours_between_frames(camera):
    script = f"{CAMERA}import time\nwhile sensor.snapshot(): [time.sleep(1) for _ in range(3600)]"
    assert len(camera.run_source(script, frames=3).frames) == 3


@pytest.mark.parametrize(("argument", "status"), [("", 0), ("3", 3), ("'gave up'", 1)])
def test_exit_status(camera, argument, status):
    assert camera.run_source(f"import sys\nsys.exit({argument})\nprint(1)").status == status


def test_a_traceback_has_only_the_users_frames(camera, tmp_path):
    script = f"""import ml
def broken(model, inputs, outputs):
    try:
        open("absent")
    except OSError:
        return 1 // 0
ml.Model({MODEL}).predict([lambda *_: None], callback=broken)
"""
    (tmp_path / "main.py").write_text(script)
    with pytest.raises(ZeroDivisionError) as caught:
        camera.run(tmp_path / "main.py")
    frames = [f for f in traceback.extract_tb(caught.tb) if "testing.py" not in f.filename][1:]
    assert [(f.name, f.lineno) for f in frames] == [("<module>", 7), ("broken", 6)]
    cause = traceback.extract_tb(caught.value.__context__.__traceback__)
    assert [(f.name, f.line) for f in cause] == [("broken", 'open("absent")')]


def test_what_was_printed_before_an_error_is_kept(camera):
    with pytest.raises(KeyError):
        camera.run_source("print('so far')\n{}[1]")
    assert camera.last.lines == ["so far"]


def test_print_exception(camera):
    run = camera.run_source(
        "import sys\ntry: open('x')\nexcept OSError as e: sys.print_exception(e)"
    )
    assert run.lines[1] == '  File "<script>", line 2, in <module>'
    assert run.lines[-1] == "OSError: [Errno 2] ENOENT: x"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_scripts_as_editors_save_them(camera, tmp_path, encoding, line_end):
    text = line_end.join(["# café", "if True:", "    print('déjà vu')", ""])
    (tmp_path / "main.py").write_bytes(text.encode(encoding))
    assert camera.run(tmp_path / "main.py").lines == ["déjà vu"]


@pytest.mark.filterwarnings("error")
def test_source_that_micropython_takes_and_cpython_frowns_on(camera):
    script = 'if True:\n\tx = "\\d"\n        print(x, len(x) is 2)'
    assert camera.run_source(script).lines == ["\\d True"]


def test_an_input_that_ends_before_the_first_prediction_is_pointed_out(camera):
    script = f"""{CAMERA}
import ml
model = ml.Model({MODEL})
sensor.snapshot()
while True: model.predict([sensor.snapshot()])
"""
    assert "--frames N repeats" in camera.run_source(script).warnings[0]
    assert camera.run_source(script, frames=2).warnings == []


def test_an_image_can_be_written_to_a_file_or_a_uart(camera, tmp_path):
    script = f"""{CAMERA}
import machine
jpeg = sensor.snapshot().to_jpeg()
print(machine.UART(1).write(jpeg) == open("a.jpg", "wb").write(jpeg) == jpeg.size())
"""
    run = camera.run_source(script, sdcard=tmp_path)
    assert run.lines == ["True"]
    assert run.uart[1] == (tmp_path / "a.jpg").read_bytes()
    assert run.uart[1].startswith(b"\xff\xd8")


def test_the_users_modules_and_packages(camera, tmp_path):
    files = {
        "main.py": "import helper, kit.parts\nfrom loose import piece\nimport tool\n"
        "print(helper.TEXT, kit.SIZE, kit.parts.__name__, piece.N, tool.N, __name__)",
        "helper.py": "TEXT = open('/sdcard/note.txt').read()",
        "note.txt": "hello",
        "kit/__init__.py": "from .parts import SIZE",
        "kit/parts.py": "from . import base\nSIZE = const(base.N * 2)",
        "kit/base.py": "N = 21",
        "loose/piece.py": "N = 7",
        "lib/tool.py": "N = 8",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert camera.run(tmp_path / "main.py").lines == ["hello 42 kit.parts 7 8 __main__"]
    assert not {"helper", "kit", "tool"} & set(sys.modules)
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_star_import_has_the_models_that_are_loaded_on_demand(camera):
    script = "from ml.postprocessing.mediapipe import *\nprint(MoveNet().threshold)"
    assert camera.run_source(script).lines == ["0.6"]


def test_u_names_are_the_same_modules(camera):
    names = "os time struct json random binascii re io array collections errno sys".split()
    script = "\n".join(f"import {n}, u{n}; print({n} is u{n})" for n in names)
    assert camera.run_source(script).lines == ["True"] * len(names)


def test_borrowed_modules_work_where_cpython_imports_behind_the_scenes(camera):
    script = r"""
import array, collections, json, re
from ulab import numpy as np
import ulab.numpy as again
print(re.sub("(a)", r"<\1>", "cat"), array.array("h", [3]), json.dumps([1]), np is again)
print(collections.namedtuple("P", "x")(4).x)
"""
    assert camera.run_source(script).lines == ["c<a>t array('h', [3]) [1] True", "4"]


@pytest.mark.parametrize(
    ("script", "error", "words"),
    [
        ("import bluetooth", ImportError, "'bluetooth'.*not emulated.*--modules"),
        ("import ucryptolib", ImportError, "'ucryptolib'.*not emulated"),
        ("from machine import I2S", ImportError, "machine.I2S is not emulated.*--modules"),
        ("import pyb; pyb.CAN", AttributeError, "pyb.CAN is not emulated.*--modules"),
        ("import csi; csi.CSI().zoom(1)", AttributeError, "CSI.zoom is not emulated"),
        ("import machine; machine.Pin('P0').af()", AttributeError, "Pin.af is not emulated"),
        ("import machine; machine.Pin.DRIVE_9", AttributeError, "DRIVE_9 is not emulated"),
        ("import modbus", ImportError, "'modbus'.*not emulated"),
        ("import time; time.perf_counter()", AttributeError, "time.perf_counter"),
        ("from os import path", ImportError, "os.path is not emulated"),
        ("import os.path", ImportError, "no module named 'os.path'"),
        ("from ml import absent", ImportError, "can't import name absent"),
        ("import numpy", ImportError, "no module named 'numpy'$"),
        ("import typing", ImportError, "no module named 'typing'$"),
        ("import _host", ImportError, "no module named '_host'$"),
    ],
)
def test_what_is_missing_is_named(camera, script, error, words):
    with pytest.raises(error, match=words):
        camera.run_source(script)


@pytest.mark.parametrize(
    ("board", "modules"),
    [
        ("pico2", ""),
        ("openmv-rt1062", "ulab image csi sensor uml omv"),
        ("openmv-h7", "ulab image csi sensor uml omv pyb"),
        ("openmv-ae3", "ulab image csi sensor uml omv audio"),
    ],
)
def test_a_board_has_only_its_own_modules(camera, board, modules):
    script = """
for name in "ulab image csi sensor uml omv pyb audio".split():
    try: __import__(name); print(name)
    except ImportError: pass
"""
    assert camera.run_source(script, board=board).lines == modules.split()


def test_with_no_board_named_audio_and_pyb_come_with_a_warning(camera):
    run = camera.run_source("import audio, pyb, audio")
    assert [warning.split(";")[0] for warning in run.warnings] == [
        "openmv-rt1062 has no audio",
        "openmv-rt1062 has no pyb",
    ]


def test_firmware_4_7_has_no_csi(camera):
    with pytest.raises(ImportError, match=r"4\.7 has only sensor"):
        camera.run_source("import csi", stock="4.7")
    run = camera.run_source(
        "import omv; print(omv.version_minor, omv.version_string())", stock="4.7"
    )
    assert run.lines == ["7 4.7.0"]


@pytest.mark.parametrize("stock", [None, "5.0"])
def test_nothing_leaks_into_the_next_run_or_the_host(camera, stock):
    vandal = f"""{CAMERA}
import builtins, image, machine, math, ml, os, random, sys, time
from ulab import numpy as np
print(time.ticks_ms(), random.getrandbits(30), os.getcwd(), len(sys.path), machine.LED(1).value())
things = (builtins, image, ml, ml.Model, ml.Normalization, np, time)
print(math.pi, [hasattr(thing, "mark") for thing in things])
for thing in things:
    thing.mark = 1
math.pi = 3
time.sleep(5); random.seed(9); os.chdir("/flash"); sys.path.append("x"); machine.LED(1).on()
time.sleep = os.listdir = builtins.open = None
"""
    host = lambda: (open, time.sleep, os.listdir, os.getcwd(), [*sys.path], random.getstate())  # noqa: E731
    before = host()
    first, second = (camera.run_source(vandal, stock=stock) for _ in range(2))
    assert first.output == second.output
    assert first.lines[1] == f"{math.pi} {[False] * 7}"
    assert host() == before
    assert not hasattr(builtins, "mark")
    assert not {"csi", "sensor", "machine", "ulab", "image"} & set(sys.modules)
    assert context.current() is None


@pytest.mark.parametrize("name", ["image.Image", "machine.LED", "np.ndarray"])
def test_a_class_that_runs_share_cannot_be_changed_but_a_subclass_can(camera, name):
    script = f"""
        import image, machine
        from ulab import numpy as np
        class Mine({name}): pass
        Mine.mark = 1
        print(Mine.mark)
        {name}.mark = 1
    """
    with pytest.raises(AttributeError, match="can't change mark"):
        camera.run_source(script)
    assert camera.last.lines == ["1"]


def test_exit_leaves_the_hosts_standard_input_open(camera, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert camera.run_source("exit(3)").status == 3
    assert not sys.stdin.closed


def test_plain_ml_and_the_emulators_share_a_process():
    import ml

    with Camera() as camera:
        script = (
            f"import ml\nprint(type(ml.Model({MODEL}).predict([lambda *_: None])[0]).__name__)"
        )
        run = camera.run_source(script)
    assert run.lines == ["ndarray"]
    assert type(run.predictions[0][0]) is np.ndarray
    with pytest.raises(OSError, match="rom"):
        ml.Model(MODEL.strip('"'))


def test_plain_ml_takes_numpys_integers_as_dimensions():
    import ml

    tensor = ml.Tensor(bytearray(6), (2, 3), "B")
    assert repr(tensor.reshape((1, np.prod(tensor.shape))).shape) == "(1, 6)"
