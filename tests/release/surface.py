"""What users can see of whichever mlcam is imported. It uses only what 0.1.0 had too."""

import argparse
import contextlib
import importlib
import inspect
import io
import json
import re
import types

import ml
from host_sim import Camera
from host_sim.paths import MODELS
from mlcam import cli

MAKERS = ("darknet", "edgeimpulse", "mediapipe", "ultralytics")
MODULES = (
    *("ml", "ml.utils", "ml.postprocessing", "host_sim"),
    *(f"ml.postprocessing.{name}" for name in (*MAKERS, "detector")),
    *("ml.apps", "ml.layout", "ml.preprocessing", "host_sim.paths", "host_sim.sources"),
)
EMULATED = "audio csi gc image machine micropython omv os pyb sensor time ulab.numpy uml".split()
EMULATED_CLASSES = "csi.CSI image.Image machine.LED machine.Pin machine.Timer machine.UART".split()

MODEL = "examples/colours.tflite"
JSON_COMMANDS = (
    f"check {MODEL} --json",
    f"check {MODEL} --json --board pico --engine openmv",
    "check examples/colours.txt --json",
    "boards --json",
    f"inspect {MODEL} --json",
    f"bench {MODEL} --json",
)


def _owners():
    """Modules, and an object of each class whose attributes are documented."""
    tensor = ml.Tensor(bytearray(6), (2, 3), "B")
    with Camera() as camera:
        run = camera.run_source("pass")
    return {name: importlib.import_module(name) for name in MODULES} | {
        "a Model": ml.Model(MODELS / "blazeface_front_128.tflite"),
        "a Normalization": ml.Normalization(),
        "a Frame": ml.Frame(bytearray(4), 2, 2, "GRAYSCALE"),
        "a Tensor": tensor,
        "a reshape": ml.layout.plan_reshape(tensor, (6,)),
        "an NMS": ml.utils.NMS(8, 8, (0, 0, 8, 8)),
        "MicroSpeech": ml.apps.MicroSpeech,
        "a Camera": camera,
        "a Run": run,
    }


def names(words):
    """{owner: {each of the words that it has: its parameters, if it is a function or a class}}."""
    return {
        title: {
            word: _parameters(getattr(owner, word))
            for word in words
            if hasattr(owner, word) and not inspect.ismodule(getattr(owner, word))
        }
        for title, owner in _owners().items()
    }


def _parameters(value):
    if not isinstance(value, type | types.FunctionType | types.MethodType):
        return None
    if not value.__module__.startswith(("ml", "host_sim")):
        return None
    return [
        {"name": each.name, "kind": each.kind.name, "default": _plain(each.default)}
        for each in inspect.signature(value).parameters.values()
    ]


def _plain(default):
    if default is inspect.Parameter.empty:
        return "required"
    return re.sub(" at 0x[0-9a-f]+", "", repr(default))


def emulated_names(words):
    """{a module or class of the firmware: those of the words that a script finds in it}."""
    script = f"""
        import json, {", ".join(EMULATED)}
        def has(owner, word):
            try:
                return getattr(owner, word) is not None
            except Exception:
                return False
        owners = {{{", ".join(f"{name!r}: {name}" for name in EMULATED + EMULATED_CLASSES)}}}
        words = {list(words)!r}
        print(json.dumps({{n: [w for w in words if has(o, w)] for n, o in owners.items()}}))
    """
    with Camera() as camera:
        return json.loads(camera.run_source(script).output)


def flags():
    """{command: {flag, or an operand's place: what it takes}}."""
    found = {}
    for command in cli.COMMANDS:
        parser = cli._parser(command)
        (commands,) = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
        actions = commands.choices[command]._actions
        operands = [action for action in actions if not action.option_strings]
        found[command] = {
            flag: {
                "count": action.nargs,
                "required": action.required,
                "choices": action.choices and list(action.choices),
            }
            for action in actions
            for flag in action.option_strings or [f"operand {operands.index(action) + 1}"]
        }
    return found


def printed_json(command):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        cli.main(command.split())
    return json.loads(output.getvalue())


def keys(value, path=""):
    """Every key in some JSON, as "path: type"."""
    if isinstance(value, dict):
        return {key for name in value for key in keys(value[name], f"{path}.{name}")}
    if isinstance(value, list):
        return {f"{path}: list"} | {key for item in value for key in keys(item, f"{path}[]")}
    return {f"{path}: {type(value).__name__}"}


def verdict(profile):
    """What `check` makes of a board's profile."""
    (found,) = printed_json(f"check {MODEL} --json --board {profile}")
    sizes = [found[place] and found[place]["volume_size"] for place in ("rom", "card")]
    return [found["board"], found["ok"], found["engine"], found["card"]["volume"], *sizes]
