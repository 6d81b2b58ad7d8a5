"""The stand-in `uml`, against the recorded firmware and the limits of each board."""

import json

import numpy as np
import pytest

import ml
from host_sim.builtin import uml
from host_sim.emulator.session import Session
from support import GOLDEN, corpus
from support.graphs import GraphBuilder, identity
from support.one_operator import one_operator_model

TINY = GOLDEN / "tiny_models"
FAULTS = json.loads((GOLDEN / "faults.json").read_text())
FOMO, FOMO_RAM, FOMO_LEN = "fomo_face_detection.tflite", 237_936, 57_040


@pytest.mark.parametrize("case", FAULTS["uml"][1:], ids=lambda case: case["what"])
def test_recorded_uses(case):
    with Session(rom=TINY) as session:
        image = session.load("image")
        names = {
            "uml": session.load("uml"),
            "np": session.load("ulab").numpy,
            "rgb": lambda: image.Image(2, 2, image.RGB565),
            "__import__": session.load,
        }
        if "raises" in case:
            with pytest.raises(Exception) as caught:
                eval(case["call"], names)
            assert (caught.typename, str(caught.value)) == (case["raises"], case["message"])
        elif isinstance(result := eval(case["call"], names), list):
            assert [each.tolist() for each in result] == [e["ndarray"] for e in case["returns"]]
        else:
            assert result == case["returns"]


@pytest.mark.parametrize("case", json.loads((GOLDEN / "quantise.json").read_text()))
def test_arrays_are_truncated_and_wrapped_as_recorded(case):
    model = uml.Model(str(GOLDEN / case["model"]), None)
    values = np.load(GOLDEN / case["input"]).reshape(-1, *model.input_shape[0])
    raw = [model.predict([each], callback=lambda m, i, o: o[0].copy()) for each in values]
    np.testing.assert_array_equal(np.ravel(raw), np.load(GOLDEN / case["expected"]).ravel())


def test_callables_and_callbacks_get_the_tensors_themselves():
    model, seen = uml.Model(str(TINY / "id_i8_half.tflite"), lambda *_: "post"), []

    def fill(buffer, shape, dtype):
        seen.append((type(buffer), len(buffer), shape, dtype))
        buffer[:] = range(len(seen), len(seen) + 16)

    inputs = [fill]
    given, passed, (view,) = model.predict(inputs, callback=lambda *arguments: arguments)
    assert (given, seen) == (model, [(bytearray, 16, (1, 16), 98)]) and passed is inputs
    assert view.tolist() == [list(range(1, 17))]
    assert model.predict(inputs) == "post"
    assert view.tolist() == [list(range(2, 18))]


def test_strides_are_ignored():
    model = uml.Model(str(TINY / "id_f32_3x3.tflite"), None)
    assert model.predict([np.arange(18.0).reshape(3, 6)[:, ::2]])[0].ravel().tolist() == [
        *range(9)
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (one_operator_model("CONV_2D", "uint8", per_channel=False), "CONV_2D does not take uint8"),
        (one_operator_model("CONV_2D", "float32", weights="int8"), "hybrid"),
        (one_operator_model("CONV_2D", "float32", weights="float16"), "float16"),
        (one_operator_model("FULLY_CONNECTED", per_channel=True), "per-channel"),
        ((TINY / "op_gelu.tflite").read_bytes(), "no operator GELU"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_firmware_gives_no_cause_and_ml_adds_it(data, cause, tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(data)
    with pytest.raises(ValueError, match=r"^Failed to allocate tensors$"):
        uml.Model(str(path), None)
    with pytest.raises(ValueError, match=f"^Failed to allocate tensors: .*{cause}"):
        ml.Model(path, engine="openmv")


def test_some_types_fail_only_when_run(tmp_path):
    (path := tmp_path / "m.tflite").write_bytes(one_operator_model("RELU", "int16"))
    with pytest.raises(ValueError, match=r"^Invoke failed$"):
        uml.Model(str(path), None).predict([lambda *_: None])
    with pytest.raises(ValueError, match=r"^Invoke failed: RELU does not take int16"):
        ml.Model(path).predict([lambda *_: None])


def test_a_silently_wrong_result_is_warned_of(tmp_path):
    g = GraphBuilder()
    x, y = g.tensor((1, 64), "uint8"), g.tensor((1, 64), "float32")
    g.operator("CAST", [x], [y])
    (tmp_path / "m.tflite").write_bytes(g.build([x], [y]))
    with Session(home=tmp_path) as session:
        session.load("ml").Model("m.tflite")
    assert "CAST from or to uint8 never writes" in "".join(session.warnings)


def test_the_ae3_runs_the_uncompiled_model_and_says_so():
    with Session(board="openmv-ae3", rom=corpus("models")) as session:
        assert session.load("ml").Model(f"/rom/{FOMO}").ram == FOMO_RAM
    assert "approximate" in "".join(session.warnings)


def test_models_add_up_and_deleting_one_frees_it(camera):
    script = f"""
import gc, ml
before = gc.mem_free()
first = ml.Model("/rom/{FOMO}")
print(before - gc.mem_free())
second = ml.Model("/sdcard/{FOMO}")
print(before - gc.mem_free())
del first, second
gc.collect()
print(before - gc.mem_free())
"""
    run = camera.run_source(script, rom=corpus("models"), sdcard=corpus("models"))
    assert list(map(int, run.lines)) == [FOMO_RAM, 2 * FOMO_RAM + FOMO_LEN, 0]


def test_the_copy_can_take_the_room_of_the_arena():
    with Session(board="openmv-h7", rom=corpus("models"), sdcard=corpus("models")) as session:
        load, free = session.load("ml").Model, session.heap.free
        with pytest.raises(
            ValueError, match=f"{FOMO_RAM} bytes beside its file of {FOMO_LEN}.*/rom"
        ):
            load(f"/sdcard/{FOMO}", engine="openmv")
        assert session.heap.free == free
        first = load(f"/rom/{FOMO}", engine="openmv")
        with pytest.raises(
            ValueError, match=f"largest free block has {session.heap.largest_free}"
        ):
            load(f"/rom/{FOMO}", engine="openmv")
        assert first.ram == FOMO_RAM


def test_a_file_too_large_for_the_heap_goes_to_the_pool():
    with Session(board="openmv-h7", sdcard=corpus("models")) as session:
        free = session.heap.free
        model = session.load("ml").Model("mlperf_vww_int8.tflite", engine="openmv")
        assert (model.len, free - session.heap.free) == (333_288, 101_216)


def test_garbage_is_collected_before_the_second_try(tmp_path):
    (tmp_path / "m.tflite").write_bytes(identity((1, 100_000), "int8"))
    with Session(board="openmv-h7", home=tmp_path) as session:
        load = session.load("ml").Model
        cycle = [load("m.tflite")]
        cycle.append(cycle)
        del cycle
        assert load("m.tflite", engine="openmv").ram > 200_000
