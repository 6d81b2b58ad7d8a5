"""Packs what a release shows and stores into an archive, which later versions are held to.

Run it in a checkout of the release, with that release's code first on the path:

    PYTHONPATH=firmware:tools:.:tests python path/to/record.py path/to/0.1.0.tar.xz
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import surface

from host_sim import Camera
from mlcam import cli
from support.virtual import Served

CODE = re.compile(r"```.*?```|`[^`]+`", re.DOTALL)
# Words that the docs use in another sense, and names that a module imports only for its own use.
ACCIDENTS = {"Any", "Path", "array", "check", "options", "quantized"}
HOMES = {
    "Detector": ["ml.postprocessing.detector"],
    "Frame": ["ml"],
    "MODELS": ["host_sim.paths"],
    "Model": ["ml"],
    "NMS": ["ml.utils"],
    "Normalization": ["ml", "ml.preprocessing"],
    "Tensor": ["ml"],
}
DEPLOYED = {"openmv-rt1062": ["--rom", "examples/colours_nchw.tflite"], "pico2": []}
SCRIPT = """\
import ml
model = ml.Model("colours.tflite", postprocess=ml.postprocessing.Classify())
print(model.predict([ml.Frame(bytes([230, 20, 40] * 4), 2, 2, "RGB888")])[0][0])
"""


def mlcam(*arguments):
    assert cli.main([str(each) for each in arguments]) == 0


def record_surface(folder):
    texts = [path.read_text() for path in folder.glob("examples/*.py")]
    texts += [code for page in folder.rglob("*.md") for code in CODE.findall(page.read_text())]
    words = sorted(set(re.findall(r"\b[A-Za-z]\w*", " ".join(texts))))
    scripts = [path for path in Path("examples").glob("*.py") if not path.name.startswith("test_")]
    with Camera() as camera:
        printed = {script.name: camera.run(script).output for script in sorted(scripts)}
    return {
        "names": {
            title: {word: found[word] for word in found if title in HOMES.get(word, [title])}
            for title, found in surface.names(sorted(set(words) - ACCIDENTS)).items()
        },
        "emulated": surface.emulated_names(words),
        "flags": surface.flags(),
        "keys": {
            command: sorted(surface.keys(surface.printed_json(command)))
            for command in surface.JSON_COMMANDS
        },
        "verdicts": {str(path): surface.verdict(path) for path in Path("boards").glob("*.toml")},
        "printed": printed,
    }


def record_board(folder, name):
    """A virtual board with the package, a model, a script and one file of the user's own."""
    board = Served("--board", name, "--state", folder / "states" / name)
    try:
        board.write({"/flash/mine.txt": "the user's own"})
        mlcam("deploy", "--port", board.port, surface.MODEL, folder / "colour.py")
        if DEPLOYED[name]:
            mlcam("deploy", "--port", board.port, *DEPLOYED[name])
        return board.files()
    finally:
        board.stop()


def main(archive):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        unwanted = shutil.ignore_patterns("*.png", "__pycache__")
        for name in ("boards", "docs", "examples"):
            shutil.copytree(name, folder / name, ignore=unwanted)
        shutil.copy("README.md", folder)
        (folder / "colour.py").write_text(SCRIPT)
        mlcam("romfs", "examples", "--board", "openmv-h7", "-o", folder / "examples.img")
        recorded = record_surface(folder)
        recorded["files"] = {name: record_board(folder, name) for name in DEPLOYED}
        (folder / "recorded.json").write_text(json.dumps(recorded, indent=1))
        options = ["--sparse", "--sort=name", "--owner=0", "--group=0", "--xz"]
        subprocess.run(["tar", *options, "-cf", archive, "-C", folder, "."], check=True)


if __name__ == "__main__":
    main(sys.argv[1])
