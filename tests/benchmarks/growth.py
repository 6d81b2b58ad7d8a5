"""How cost grows with the work: each figure is taken at one size, and at ten times that."""

import os
import shutil
import tempfile
import time
from pathlib import Path

from benchmarks.figures import on_m7
from support import ROOT, engines, peak_memory
from support.graphs import long_model


def figures():
    """Yields (what, small, large)."""
    models = [long_model("line", count) for count in (250, 2500)]
    yield "load 250 operators, ms on the PC", *map(_load_ms, models)
    yield "the same, M instructions on the M7", *(_millions("load", model=m) for m in models)
    for scene, says in [
        ("spread", "NMS of 1,000 boxes at one density"),
        ("crowded", "NMS of 1,000 boxes in one window"),
        ("yolo", "YoloV5(threshold=0) on 1,000 records"),
    ]:
        yield f"{says}, M instructions on the M7", *(_millions(scene, n) for n in (1000, 10_000))
    for command, size, says in [
        (_run, 1000, "run for 1,000 frames"),
        (_eval, 200, "eval of 200 pictures"),
    ]:
        seconds, kilobytes = zip(*map(command, (size, 10 * size)))
        yield f"mlcam {says}, ms of CPU", *(1000 * each for each in seconds)
        yield "the same, peak KB", *kilobytes


def _load_ms(data):
    times = []
    for _ in range(5):
        start = time.process_time()
        engines.load(data)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def _millions(scene, count=0, model=b""):
    return on_m7("on_board_growth.py", scene, str(count), rom={"m.tflite": model}) / 1e6


def _run(frames):
    return _cost("run", ROOT / "examples" / "classification.py", "--frames", str(frames))


def _eval(count):
    cases = ROOT / "tests" / "cases"
    photos = sorted(cases.glob("photos/test/*/*.jpg"))
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            photo = photos[number % len(photos)]
            Path(folder, photo.parent.name).mkdir(exist_ok=True)
            shutil.copy(photo, Path(folder, photo.parent.name, f"{number}.jpg"))
        return _cost("eval", cases / "exports" / "cls_int8.tflite", folder)


def _cost(*arguments):
    """Seconds of CPU, and kilobytes at the peak."""
    before = os.times().children_user + os.times().children_system
    peak = peak_memory(arguments)
    return os.times().children_user + os.times().children_system - before, peak >> 10
