"""The firmware hard-faults on a model that only just fits, so it is never given one."""

from dataclasses import replace

import pytest

from host_sim.boards import load_board
from host_sim.emulator.heap import Heap
from host_sim.emulator.session import Session
from ml.model.loader import plan_path
from mlcam.analysis import notes
from mlcam.commands.check import verdict
from mlcam.install import stored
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
import gc, sys
path, engine, ram, held = %r

# An H7's heap is two blocks, and a small wall stands for the gap between them.
gc.collect()
first = bytearray(62 * 1024 - gc.mem_alloc())
wall = bytearray(512)
del first
gc.collect()
held = [bytearray(1024) for _ in range(held)]

class uml:
    class Model:
        len = ram = 0
        input_shape = output_shape = ((1, 4),)
        input_dtype = output_dtype = ("f",)
        input_scale = output_scale = (1.0,)
        input_zero_point = output_zero_point = (0,)

        def __init__(self, path, postprocess):
            gc.disable()  # the firmware never collects
            try:
                bytearray(ram + 12 * 1024)
            except MemoryError:
                if ram < 264 * 1024:
                    raise AssertionError("it was handed a model with too little to spare")
                raise ValueError("Failed to allocate tensors")
            finally:
                gc.enable()

sys.modules["uml"] = uml
import ml
try:
    print(ml.Model(path, engine=engine).engine)
except ValueError:
    print("refused")
"""


def on_an_h7s_heap(path, engine, ram, held, more=0, planned=False):
    """The engine that loads a model on the M7, with `more` KB of heap and `held` KB in use."""
    volume, name = path.strip("/").split("/")
    files = {volume: {name: corpus(f"models/{name}")}}
    if planned:
        files[volume][plan_path(name)] = stored.make(files[volume][name].read_bytes())
    script = ON_BOARD % ((path, engine, ram, held),)
    return run("m7", script, heap=(64 + 264 + more) * KB, **files).strip()


@pytest.mark.slow
def test_a_real_heap_keeps_the_margin():
    """The steps are narrower than the window in which this `uml` fails, so one falls in it."""
    engines = [
        on_an_h7s_heap(f"/rom/{FOMO}", None, FOMO_RAM, 0, more) for more in range(-10, 61, 10)
    ]
    assert (engines[0], engines[-1]) == ("mlcam", "openmv")


@pytest.mark.slow
@pytest.mark.parametrize("held", [0, 8])
def test_with_its_plan_fomo_runs_on_an_h7s_firmware_as_check_says(held):
    result = verdict(corpus(f"models/{FOMO}"), load_board("openmv-h7"))
    assert on_an_h7s_heap(f"/rom/{FOMO}", None, FOMO_RAM, held, planned=True) == result.engine
    assert result.engine == "openmv" and "copied by hand" in notes.board_notes(result)[0]


@pytest.mark.slow
@pytest.mark.parametrize("held", [0, 4, 8])
def test_deciding_against_the_firmware_leaves_our_engine_its_room(held):
    for engine in ("mlcam", None):
        assert on_an_h7s_heap("sdcard/yolo_lc_192.tflite", engine, 276_800, held) == "mlcam"
