"""Takes the figures of docs/performance.md. Only those of the PC depend on the machine."""

import ast
import functools
import io
import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from host_sim.emulator.session import Session
from host_sim.paths import MODELS
from ml import planner, tflite
from ml.source import Source
from mlcam.bench.cpu import Cpu
from mlcam.bench.measure import measure
from mlcam.install import stored
from support import GOLDEN, ROOT, corpus, machines
from support.cpus import need_cpu

HERE = Path(__file__).parent
BLAZEFACE = MODELS / "blazeface_front_128.tflite"
PEER = json.loads((GOLDEN / "instructions.json").read_text())
PEER_STAGES = json.loads((GOLDEN / "instructions_by_stage.json").read_text())

# The most that we may take of the peer's instructions, and of its `ram`.
TARGETS = {
    "blazeface_int8_unit": (0.55, 0.40),
    "fomo_face_detection": (0.55, 0.40),
    "edgeimpulse_speed_sign": (0.55, 0.40),
    "face_landmarks_192": (0.40, 0.60),
    "person_detect": (0.70, 0.80),
    "mlperf_vww_int8": (0.70, 0.80),
    "mlperf_kws_int8": (0.75, 1.0),
    "mlperf_ic_resnet_int8": (0.80, 0.80),
    "mlperf_ic_resnet_float": (0.55, 0.55),
    "yolo_lc_192": (0.80, 0.70),
    "yolov8n_192": (0.60, 0.80),
}
OTHERS = [name for name in PEER if name not in TARGETS and PEER[name]["macs"] > 1_000_000]


@dataclass(frozen=True)
class Figure:
    name: str
    ours: float
    limit: float
    peer: int | None = None

    @property
    def holds(self):
        return self.ours <= self.limit


def model_path(name):
    return corpus(f"models/{name}.tflite")


def engine_runs(name):
    return not planner.problems(tflite.read(Source.of(model_path(name).read_bytes())))


@functools.cache
def measured(path, cpu):
    return measure(path, Cpu(cpu))


def inference(name):
    """A corpus model's instructions on the M7, and its `ram`."""
    ours, peer = measured(model_path(name), "m7"), PEER[name]
    return [
        Figure(key, value, share * peer[key], peer[key])
        for key, value, share in zip(
            ("inference", "ram"), (ours.instructions, ours.ram), TARGETS.get(name, (1, 1))
        )
    ]


def on_esp32():
    """Instructions with MAC16. For person_detect the peer is esp-nn's C, convolutions only."""
    need_cpu("esp32")
    blazeface, person = model_path("blazeface_front_128"), model_path("person_detect")
    counts = {path: measure(path, Cpu("esp32")).instructions for path in (blazeface, person)}
    return [
        Figure(person.stem, counts[person], 27_000_000, 78_300_000),
        Figure(blazeface.stem, counts[blazeface], 135_000_000),
    ]


def tiny_float_model():
    """Its instructions on each kind of CPU, of which the first three have no FPU."""
    limits = {"m0": 50_000, "rv32": 38_000, "esp32s2": 40_000, "esp32": 13_000, "m7": 8_500}
    for name in limits:
        need_cpu(name)
    path = model_path("tflm_hello_world_float")
    return [
        Figure(name, measure(path, Cpu(name)).instructions, most) for name, most in limits.items()
    ]


def centre_square(photo):
    """A corpus photo's, as RGB565."""
    rgb = np.asarray(Image.open(corpus(f"photos/{photo}")).convert("RGB"), np.uint16)
    side = min(rgb.shape[:2])
    top, left = ((length - side) // 2 for length in rgb.shape[:2])
    red, green, blue = np.moveaxis(rgb[top : top + side, left : left + side], 2, 0)
    return (red >> 3 << 11 | green >> 2 << 5 | blue >> 3).astype("<u2")


def stages():
    """BlazeFace on the centre square of a photo, on 32-bit MicroPython."""
    peer = PEER_STAGES["blazeface_front_128"]
    frame = centre_square(peer["image"]).tobytes()
    rom = planned(model_path("blazeface_front_128"))
    ours = on_m7("on_board_stages.py", rom=rom, sdcard={"frame": frame})
    assert ours["faces"], "with no face found, postprocessing would have had nothing to do"
    limits = {
        "preprocess": 1_400_000,
        "inference": peer["inference"][0],
        "postprocess": 800_000,
        "postprocessor_constructor": 100_000,
        "load": 20_000_000,
        "heap_bytes_allocated_per_predict": 16_000,
    }
    return [Figure(key, ours[key], most, int(np.min(peer[key]))) for key, most in limits.items()]


def planned(model):
    """The files of a model that `mlcam deploy` has put on a board."""
    return {"model.tflite": model, "model.plan": stored.make(model.read_bytes())}


def on_m7(script, *arguments, **files):
    return ast.literal_eval(machines.run("m7", HERE / script, *arguments, **files))


def frame_and_litert_seconds(rounds=40):
    """Medians for a whole emulated frame and for LiteRT's reference kernels, taking turns."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    litert = Interpreter(str(BLAZEFACE), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    litert.allocate_tensors()
    marks = []

    def take_turn(faces):
        assert faces
        before = time.perf_counter()
        litert.invoke()
        marks.append((before, time.perf_counter()))

    with Session(frames=rounds, stdout=io.StringIO()) as session:
        session.on_predict = take_turn
        session.run(ROOT / "examples" / "face_detection.py")
    frames = [later[0] - earlier[1] for earlier, later in zip(marks, marks[1:])]
    return statistics.median(frames), statistics.median(end - start for start, end in marks)


def demo_seconds(rounds=7):
    """The median time of `mlcam demo`, from the start of its process to the end."""
    times = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            command = [sys.executable, "-m", "mlcam", "demo"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            times.append(time.perf_counter() - start)
    return statistics.median(times)
