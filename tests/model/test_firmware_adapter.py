"""The "openmv" engine on real MicroPython, over mocks of each firmware's `uml`."""

import pytest

from host_sim.paths import MODELS
from support import GOLDEN
from support.machines import run

ROM = {
    "gelu.tflite": GOLDEN / "tiny_models/op_gelu.tflite",
    "add.tflite": GOLDEN / "tiny_models/add_f32.tflite",
    "face.tflite": MODELS / "blazeface_front_128.tflite",
    "network.tflite": bytes(range(256)),
}
MOCK = """
import sys
class uml:
    calls, failures = [], 0
    class Model:
        len, ram = 324, 999
        input_shape = output_shape = ((1, 4),)
        input_dtype = output_dtype = ("f",)
        input_scale = output_scale = (1.0,)
        input_zero_point = output_zero_point = (0,)
        def __init__(self, path, %s):
            uml.calls.append((%s,))
            if len(uml.calls) <= %d:
                raise ValueError("Failed to allocate tensors")
sys.modules["uml"] = uml
%s
import ml
try:
    model = ml.Model("/rom/%s.tflite", %s)
    print(model.engine, uml.calls)
except Exception as error:
    print(type(error).__name__, len(uml.calls), error)
"""
N6 = """
class omv:
    board_type = arch = lambda: "N6"
    version_string = lambda: "5.0.0"
sys.modules["omv"] = omv
"""


def load(name, options="", arguments="postprocess", failures=0, setup="", heap=4 << 20):
    script = MOCK % (arguments, arguments, failures, setup, name, options)
    return run("unix", script, rom=ROM, heap=heap).strip()


@pytest.mark.parametrize(
    "arguments, printed",
    [
        ("postprocess", "openmv [(None,)]"),
        ("load_to_fb, postprocess", "openmv [(True, None)]"),
        ("load_to_fb", "OSError 0 this package needs OpenMV firmware 4.8 or later"),
    ],
    ids=["5.0", "4.8", "4.7"],
)
def test_each_firmwares_constructor(arguments, printed):
    assert load("add", "load_to_fb=True", arguments).startswith(printed)


def test_a_failed_load_is_tried_once_more():
    assert load("add", failures=1) == "openmv [(None,), (None,)]"


def test_a_missing_operator_is_named():
    printed = load("gelu", "engine='openmv'", failures=9)
    assert printed.startswith("ValueError 2 Failed to allocate tensors: ") and "GELU" in printed


def test_lack_of_memory_gives_the_bytes_or_turns_to_our_engine():
    printed = load(
        "face", "engine='openmv'", failures=9, setup="hog = bytearray(3 << 20)", heap=3250 << 10
    )
    assert printed.startswith("ValueError 0 Failed to allocate tensors: it needs 470")
    assert load("face", failures=9).startswith("mlcam ")


def test_only_an_n6_is_given_a_file_that_is_no_flatbuffer():
    assert load("network", setup=N6) == "openmv [(None,)]"
    assert load("network").startswith("ValueError 0 /rom/network.tflite is not a .tflite model")
