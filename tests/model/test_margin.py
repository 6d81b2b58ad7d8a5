"""The firmware hard-faults on a model that only just fits, so it is never given one."""

from dataclasses import replace

import pytest

from host_sim.boards import load_board
from host_sim.heap import Heap
from host_sim.session import Session
from mlcam.check import verdict
from support import corpus
from support.machines import run

FOMO, FOMO_RAM = "fomo_face_detection.tflite", 237_936
KB = 1024


def h7_with(spare):
    """An H7 whose script holds so much that FOMO would leave `spare` bytes."""
    h7 = load_board("openmv-h7")
    resident = h7.memory.resident + Heap(h7).free - FOMO_RAM - spare
    board = replace(h7, memory=replace(h7.memory, resident=resident))
    assert Heap(board).largest_free == FOMO_RAM + spare
    return board


@pytest.mark.parametrize(
    "spare, engine",
    [(0, "mlcam"), (4 * KB, "mlcam"), (16 * KB - 16, "mlcam"), (16 * KB, "openmv")],
)
def test_check_and_the_emulator_keep_the_margin(spare, engine):
    board = h7_with(spare)
    assert verdict(corpus(f"models/{FOMO}"), board).engine == engine
    with Session(board=board, rom=corpus("models")) as session:
        assert session.load("ml").Model(f"/rom/{FOMO}").engine == engine


def test_a_refusal_names_the_margin():
    board = h7_with(8 * KB)
    (problem, *_) = verdict(corpus(f"models/{FOMO}"), board, "openmv").problems
    assert "16384 to spare" in problem.cause and "/rom" not in problem.remedy
    with Session(board=board, rom=corpus("models")) as session:
        with pytest.raises(ValueError) as caught:
            session.load("ml").Model(f"/rom/{FOMO}", engine="openmv")
    assert str(problem) in str(caught.value)


def test_the_emulators_uml_shows_the_fault():
    script = f"import uml\ntry: uml.Model('/rom/{FOMO}', None)\nexcept Exception: pass"
    with Session(board=h7_with(4 * KB), rom=corpus("models")) as session:
        with pytest.raises(ValueError, match="a camera would hard-fault"):
            session.run_source(script)
    with Session(board=h7_with(6 * KB), rom=corpus("models")) as session:
        assert session.run_source(script) == 0


ON_BOARD = """
import sys
class uml:
    class Model:
        len = ram = 0
        input_shape = output_shape = ((1, 4),)
        input_dtype = output_dtype = ("f",)
        input_scale = output_scale = (1.0,)
        input_zero_point = output_zero_point = (0,)
        def __init__(self, path, postprocess):
            import gc
            gc.disable()  # the firmware never collects
            try:
                bytearray(int(sys.argv[3]) + 12 * 1024)
            except MemoryError:
                raise SystemExit("it was handed a model with too little to spare")
            gc.enable()
sys.modules["uml"] = uml
import ml
try:
    print(ml.Model(sys.argv[1], engine=sys.argv[2] if sys.argv[2] != "any" else None).engine)
except ValueError:
    print("refused")
"""


def on_board(machine, heap, path, engine, ram):
    volume, name = path.split("/")[1:]
    files = {volume: {name: corpus(f"models/{name}")}}
    path = path if volume == "rom" else path[1:]
    return run(machine, ON_BOARD, path, engine, str(ram), heap=heap, **files).strip()


@pytest.mark.slow
def test_a_real_heap_keeps_the_margin():
    heaps = range(280 * KB, 400 * KB, 10 * KB)
    assert {on_board("m7", heap, f"/rom/{FOMO}", "any", FOMO_RAM) for heap in heaps} == {
        "mlcam",
        "openmv",
    }
