"""`check` against real MicroPython on the M7, in the heap of a board, with stored plans."""

from dataclasses import replace
from functools import cache

import pytest

from host_sim.boards import load_board
from host_sim.paths import MODELS
from host_sim.program.common import Block
from mlcam.analysis.subject import Subject
from mlcam.analysis.verdicts import verdict
from mlcam.install import stored
from support import corpus, machines

pytestmark = pytest.mark.slow

KB = 1024
SPARE = 16 * KB
PICO, PICO2 = load_board("pico"), load_board("pico2")
BLAZEFACE = MODELS / "blazeface_front_128.tflite"
(SKIMS_AT,) = (field.offset for field in Block.fields if field.name == "skims")

# The kernels allocate nothing, so a run that only skims over them needs all that a real one does.
SCRIPT = """
frame_bytes, returns_floats, skims_at = %r
frame = bytearray(frame_bytes or 128)
import ml, struct

def skim():
    struct.pack_into("<i", engine._block, skims_at, 1)
    return advance()

try:
    if not returns_floats:
        import ml.postprocessing.mediapipe
        ml.native.load("postprocess")
    model = ml.Model("/sdcard/m.tflite")
    engine = model._engine
    advance, engine.advance = engine.advance, skim
    inputs = [
        ml.Frame(frame, 8, 8, "RGB565") if layout else lambda *_: None
        for layout in model.input_layout
    ]
    for _ in range(2):
        model.predict(inputs, callback=None if returns_floats else lambda *_: None)
    print("streams" if engine.model_addr == 0 else "copies")
except (MemoryError, ValueError) as error:
    print("fails:", error)  # there may be no room for its repr
"""

subject_of = cache(Subject)


def deployed(path):
    data = path.read_bytes()
    return {"m.tflite": data, "m.plan": stored.make(data)}


def on_m7(path, outcome, heap):
    script = SCRIPT % ((outcome.frame, outcome.returns_floats, SKIMS_AT),)
    return machines.run("m7", script, sdcard=deployed(path), heap=heap).splitlines()[-1]


def outcome_in(path, board, heap, frame=None):
    """With flash enough, so that memory alone decides."""
    board = replace(board, flash_size=None, memory=replace(board.memory, heap=(heap,)))
    return verdict(subject_of(path), board, frame=frame).best


def assert_true(path, board, heap, frame=None):
    outcome = outcome_in(path, board, heap, frame)
    found = on_m7(path, outcome, heap if outcome.ok else heap - SPARE)
    assert (found in ("streams", "copies")) == outcome.ok, (path.name, heap, outcome.reason, found)
    assert outcome.ok or "memory" in found.lower(), found


@pytest.mark.parametrize("board", [PICO, PICO2], ids=lambda board: board.name)
def test_every_verdict_on_the_corpus_is_true(board):
    (heap,) = board.memory.heap
    paths = [path for path in corpus("models").glob("*.tflite") if subject_of(path).ours.ram]
    assert len(paths) > 25
    for path in sorted(paths):
        assert_true(path, board, heap)


@pytest.mark.parametrize(
    "name, frame",
    [
        ("person_detect", None),
        ("blazeface_int8_unit", (160, 120)),
        ("mlperf_ic_resnet_float", None),
        ("mlperf_ad_int8", None),
    ],
)
def test_verdicts_are_true_on_both_sides_of_the_edge(name, frame):
    """This holds `host_sim.boards.footprint` to what the code really takes."""
    path = corpus(f"models/{name}.tflite")
    heaps = range(48 * KB, 400 * KB, KB)
    least = next(heap for heap in heaps if outcome_in(path, PICO2, heap, frame).ok)
    assert_true(path, PICO2, least, frame)
    assert_true(path, PICO2, least - KB, frame)


@pytest.mark.parametrize("name", ["edgeimpulse_mask", "edgeimpulse_speed_sign"])
def test_edge_impulses_models_run_on_a_pico(name):
    path = corpus(f"models/{name}.tflite")
    assert verdict(path, PICO).ok
    script = """
import ml
model = ml.Model("/sdcard/m.tflite")
(scores,) = model.predict([ml.Frame(bytes(range(256)) * 36, 96, 96, "GRAYSCALE")])
print(sum(scores.flatten().tolist()))
"""
    total = machines.run("m7", script, sdcard=deployed(path), heap=sum(PICO.memory.heap))
    assert float(total) == pytest.approx(1, abs=0.02)


def test_blazeface_finds_a_face_on_a_pico():
    from PIL import Image

    picture = Image.open(MODELS / "astronaut.jpg").convert("L").resize((64, 64))
    script = """
import ml
from ml.postprocessing.mediapipe import BlazeFace
model = ml.Model("/sdcard/m.tflite", postprocess=BlazeFace())
frame = ml.Frame(open("/sdcard/frame", "rb").read(), 64, 64, "GRAYSCALE")
print(len(model.predict([frame])))
"""
    files = deployed(BLAZEFACE) | {"frame": picture.tobytes()}
    assert verdict(BLAZEFACE, PICO).ok
    assert machines.run("m7", script, sdcard=files, heap=sum(PICO.memory.heap)).strip() == "1"


def test_a_default_load_leaves_a_pico_2_room_for_a_frame_and_another_model():
    files = {}
    for name in ("person_detect", "fomo_face_detection"):
        data = corpus(f"models/{name}.tflite").read_bytes()
        files |= {f"{name}.tflite": data, f"{name}.plan": stored.make(data)}
    script = """
import ml
person = ml.Model("/sdcard/person_detect.tflite")
frame = bytearray(320 * 240 * 2)
faces = ml.Model("/sdcard/fomo_face_detection.tflite")
print(person.engine, faces.engine)
"""
    printed = machines.run("m7", script, sdcard=files, heap=sum(PICO2.memory.heap))
    assert printed.split() == ["mlcam", "mlcam"]


def test_a_real_heap_names_what_is_free():
    script = """
import gc, ml
def attempt(action):
    try:
        return action()
    except (MemoryError, ValueError) as error:
        print(type(error).__name__, error)

model = ml.Model("/sdcard/m.tflite", stream=False)
attempt(lambda: ml.Model("/sdcard/m.tflite", stream=False))
gc.collect()
held = [bytearray(4096) for _ in range((gc.mem_free() - 50_000) // 4200)]
attempt(lambda: model.predict([lambda *_: None]))
model = held = None
gc.collect()
held = [bytearray(20_000) for _ in range(17)]
for index in range(17):
    held[index] = held[index] if index % 4 == 0 else None
attempt(lambda: ml.Model("/sdcard/m.tflite"))
"""
    lines = machines.run("m7", script, sdcard=deployed(BLAZEFACE), heap=488 * KB).splitlines()
    copy, predict, pieces = lines
    assert all("are free, and the largest block has" in line for line in lines)
    assert copy.startswith("ValueError") and "pass stream=True" in copy
    assert predict.startswith("MemoryError not enough memory: predict needs 57344 bytes")
    assert "with stream=True" in predict and "load the model first" in pieces
