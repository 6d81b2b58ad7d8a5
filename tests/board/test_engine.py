"""Our engine through ml.Model, wherever `ml` runs."""

import gc
import struct

import ml
from helpers import GOLDEN, Random, raises

BLAZEFACE = GOLDEN + "../../models/blazeface_front_128.tflite"


def tiny(name):
    return ml.Model(GOLDEN + "tiny_models/%s.tflite" % name, engine="mlcam")


def copy_of(data):
    def fill(buffer, shape, dtype):
        buffer[:] = data

    return fill


def raw(model, fill):
    return model.predict([fill], callback=lambda model, inputs, outputs: outputs)


def test_a_reshape_passes_its_bytes_through():
    values = [0.5 * n - 2 for n in range(9)]
    model = tiny("id_f32_3x3")
    assert model.engine == "mlcam"
    assert raw(model, copy_of(struct.pack("<9f", *values)))[0].flatten().tolist() == values


def test_other_operators_and_types_are_refused_by_name():
    with raises(ValueError, "op_gelu.tflite", "operator 0 (GELU)"):
        tiny("op_gelu")
    with raises(ValueError, "operator 0 (ADD)", "float32", "int8"):
        tiny("add_f32")


def test_streaming_gives_the_same_bytes_and_views_outlive_their_model():
    fill = copy_of(bytes(Random(1).bytes(384)) * 128)
    kept = raw(ml.Model(BLAZEFACE, engine="mlcam"), fill)
    gc.collect()
    streamed = raw(ml.Model(BLAZEFACE, stream=True), fill)
    scores = kept[1].flatten().tolist()
    assert len(set(scores)) > 20
    assert streamed[1].flatten().tolist() == scores
