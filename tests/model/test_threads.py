"""Threads share the package's modules, which a load imports and, on a board, drops again."""

import subprocess
import sys

from support import ROOT
from support.machines import run

SCRIPT = """
import _thread, time
import ml

def work(colour):
    try:
        frame = ml.Frame(bytearray(8 * 8 * 3), 8, 8, "RGB888")
        frame.draw_rectangle((0, 0, 8, 8), colour, fill=True)
        for _ in range(3):
            model = ml.Model(%r)
            scores = model.predict([frame])[0].flatten().tolist()
            assert str(model)
        results.append(model.labels[scores.index(max(scores))])
    except Exception as error:
        results.append(repr(error))

results = []
for colour in ((255, 0, 0), (0, 255, 0), (0, 0, 255)):
    _thread.start_new_thread(work, (colour,))
while len(results) < 3:
    time.sleep(0.01)
print(sorted(results))
""" % str(ROOT / "examples" / "colours.tflite")
COLOURS = "['blue', 'green', 'red']\n"


def test_threads_load_and_predict_at_once_on_micropython():
    for _ in range(3):
        assert run("unix", SCRIPT, timeout=60) == COLOURS


def test_threads_load_and_predict_at_once_in_plain_python():
    assert (
        subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, timeout=60) == COLOURS
    )
