"""Runs every command that a message, a doc or an example advises. A new one is picked up."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement
from PIL import Image

from host_sim.paths import MODELS
from mlcam import advice, cli
from mlcam.install import folders, romimage
from mlcam.install.compiling import package
from support import ROOT
from support.advice import VALUE, advised, in_page, in_source
from support.scoring import EXPORTS, PHOTOS
from support.virtual import Served, dense_model

ADVISED = advised()
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CAMERA = "openmv-rt1062"  # with FAT volumes, a card and a /rom
GUIDE = Path("docs/guide.md")  # test_guide.py runs its commands, which build on each other

# What a user would put for each placeholder, in any command or in one.
EXAMPLES = {"MODEL": "model.tflite", "FILE": "model.tflite", "B": CAMERA, "IMG": "new.img"}
EXAMPLES_IN = {
    "mlcam flash": {"FILE": "firmware.bin", "PATH": "rom.img"},
    "mlcam quantize": {"MODEL": "classifier.tflite", "DIR": "photos", "OUT": "out.tflite"},
    "mlcam run": {"PATH": "script.py"},
    "mpremote mip": {"PATH": "bundle/package.json"},
}
# What a user would add to a command that a sentence only names.
OPERANDS = {
    "mlcam bench": "MODEL",
    "mlcam bundle": "-o DIR",
    "mlcam check": "MODEL",
    "mlcam eval": "classifier.tflite photos",
    "mlcam examples": "DIR",
    "mlcam flash": "FILE",
    "mlcam inspect": "MODEL",
    "mlcam predict": "blazeface my_photos",
    "mlcam pull": "DIR",
    "mlcam quantize": "classifier.tflite --data photos -o out.tflite",
    "mlcam romfs": "DIR --board B -o IMG",
    "mlcam run": "script.py",
    "mlcam verify": "MODEL",
    "mpremote mip install": "PATH",
    "mpremote mount": "DIR exec pass",
    "mpremote romfs build": "DIR",
    "mpremote romfs deploy": "rom.img",
}
NOT_RUN = {
    "sudo usermod ": "changes the machine",
    "micromamba install ": ".ci/run installs the same package",
    "python3 -m venv ": "downloads the sources of the bundled model",
    "build/blazeface/": "downloads the sources of the bundled model",
    "stedgeai generate ": "ST gives it only to those with an account",
    "mlcam run .* --input webcam": "needs a webcam",
    "mpremote connect .* repl": "needs a keyboard",
    "pytest test_main.py": "test_guide.py runs it",
    "mpremote devs": "looks at the machine's own ports",
}
ON_PYPI_ONLY = {"spsdk"}  # advised, though no part of the project depends on it


def key(command):
    return " ".join(command.split()[:2])


def words_of(command):
    """The command as a user would type it, without its optional parts."""
    examples = EXAMPLES | EXAMPLES_IN.get(key(command), {})
    plain = re.sub(r" \[[^]]*\]|\.\.\.", "", command)
    return [examples.get(word, word) for word in shlex.split(plain)]


def parse(command):
    """The arguments of an mlcam command, and what its own parser makes of them."""
    for each in (command, f"{command} {OPERANDS.get(key(command), '')}"):
        words = words_of(each)[1:]
        with suppress(SystemExit):
            args = cli._parser(words[0]).parse_args(words)
            if getattr(args, "script", True):  # `run` asks for it only after parsing
                return words, args
    pytest.fail(f"mlcam does not take `{command}`")


def check_pip(command):
    """It names a checkout, or a package that the project is known to work with."""
    extras = PROJECT["optional-dependencies"]
    declared = PROJECT["dependencies"] + [each for extra in extras.values() for each in extra]
    known = {Requirement(each).name for each in declared} - {"mlcam"} | ON_PYPI_ONLY
    _, verb, *wanted = words_of(command.replace(VALUE, "1"))
    assert verb == "install" and "'" not in command, "cmd.exe knows only double quotes"
    for each in wanted:
        requirement = Requirement(each.removeprefix("path/to/"))
        if each.startswith("path/to/"):
            assert requirement.name == "mlcam" and requirement.extras <= extras.keys()
        else:
            assert requirement.name in known, "mlcam itself is not on PyPI"


def check_make(command):
    subprocess.run([*words_of(command), "--dry-run"], cwd=ROOT, check=True, capture_output=True)


def check_python(command):
    _, first, *rest = shlex.split(command)
    if first == "-c":
        subprocess.run([sys.executable, first, *rest], check=True, capture_output=True)
    else:
        assert (ROOT / first).is_file()


CHECKS = {"mlcam": parse, "pip": check_pip, "make": check_make, "python": check_python}
RUNNABLE = [
    command
    for command in ADVISED
    if command.startswith(("mlcam ", "mpremote "))
    and ADVISED[command] != GUIDE
    and not any(re.match(pattern, command) for pattern in NOT_RUN)
]


@pytest.mark.parametrize("command", ADVISED)
def test_advice_is_well_formed(command):
    assert VALUE not in command.split(), f"{ADVISED[command]}: quote it, with advice.typed"
    if check := CHECKS.get(command.split()[0]):
        check(command)
    else:
        excused = any(re.match(pattern, command) for pattern in NOT_RUN)
        assert excused or command in RUNNABLE, f"{ADVISED[command]}: teach this test to run it"


@pytest.fixture(scope="module")
def camera():
    board = Served("--board", CAMERA)
    try:
        assert cli.main(["deploy", "--port", board.port]) == 0
        yield board
    finally:
        board.stop()


@pytest.fixture
def users_files():
    """Those that the commands name."""
    scripts = ("script.py", "faces.py", "main.py", "ei_object_detection.py", "DIR/notes.py")
    scripts += ("fakes/imu.py",)
    index = {"urls": [["hello.py", "hello.py"]]}
    files = dict.fromkeys(scripts, b"print(1)") | {
        "model.tflite": dense_model(),
        "firmware.bin": bytes(range(1, 200)),
        "esp32.bin": b"\xe9" + bytes(200),
        "rom.img": romimage.build({"model.tflite": dense_model()}, 32),
        "my_photos/1.jpg": (MODELS / "astronaut.jpg").read_bytes(),
        "bundle/hello.py": b"",
        "bundle/package.json": json.dumps(index).encode(),
    }
    folders.write(Path(), files, False)
    Image.open("my_photos/1.jpg").save("walk.mp4", "GIF")  # a video is known by its contents
    for folder in ("examples", "models"):
        shutil.copytree(ROOT / folder, folder)
    shutil.copytree(PHOTOS, "photos")
    Path("model_data.cc").write_text(f"char model[] = {{{str(list(dense_model()))[1:-1]}}};")
    Path("data.yaml").write_text("names: [cat, dog, hen]")
    shutil.copy(EXPORTS / "labels.txt", ".")
    shutil.copy(EXPORTS / "cls_float.tflite", "classifier.tflite")
    shutil.copy(EXPORTS / "cls_int8.tflite", "classifier_int8.tflite")


@pytest.mark.slow
@pytest.mark.parametrize("command", RUNNABLE)
def test_advice_works(command, camera, users_files, mlcam, serve):
    if command.startswith("mpremote"):
        camera.mpremote(*words_of(f"{command} {OPERANDS.get(command, '')}")[1:])
        return
    words, args = parse(command)
    if words[0] == "serve":
        assert serve(*words[1:]).value("6 * 7") == 42
        return
    if words[0] == "bundle":
        shutil.rmtree("bundle")
    if words[0] == "flash":  # test_flash.py goes on from there
        words += ["--dry-run", "--board", args.board or CAMERA]
    elif "port" in args:
        words += ["--port", camera.port]
    mlcam(*words)


@pytest.mark.parametrize(("options", "volume"), [([], "/sdcard"), (["--no-sdcard"], "/flash")])
def test_what_bundle_prints_puts_the_package_before_openmvs(
    serve, mlcam, monkeypatch, options, volume
):
    monkeypatch.setattr(package, "compile_for", lambda *_: {"__init__.py": b"WHO = 'mlcam'"})
    board = serve("--board", CAMERA, *options)
    board.imitate_openmv()
    printed = re.findall("`(.*)`", mlcam("bundle", "--board", CAMERA, "-o", "Ann's files").out)
    (command,) = [each for each in printed if volume in each]
    board.mpremote(*shlex.split(command)[1:])
    assert board.value("ml.WHO", "import ml") == "mlcam"


def test_bundle_does_not_advise_a_volume_that_is_too_small(mlcam):
    printed = mlcam("bundle", "--board", "openmv-h7", "-o", "out").out
    assert re.findall(r"--target (\S+)", printed) == ["/sdcard"]


@pytest.mark.parametrize(
    ("system", "path", "line"),
    [("linux", "/a b/$c", "mlcam flash '/a b/$c'"), ("win32", r"C:\a b", r'mlcam flash "C:\a b"')],
)
def test_a_path_is_quoted_for_the_users_shell(monkeypatch, system, path, line):
    monkeypatch.setattr(advice, "sys", SimpleNamespace(platform=system))
    assert advice.typed("mlcam", "flash", path) == line


def test_commands_are_found_wherever_they_stand():
    page = "Run `mlcam boards`.\n```sh\nnew -x && make y  # why\n```\n```\n$ mlcam demo\nout\n```"
    assert in_page(page) == ["new -x", "make y", "mlcam demo", "mlcam boards"]
    source = (
        """f"use `mlcam pull {to}`"; fail("pip install av; or not"); typed("mlcam", "run", s)"""
    )
    assert in_source(source) == ["mlcam pull VALUE", "pip install av", "mlcam run PATH"]
