"""Our engine through ml.Model, wherever `ml` runs."""

import gc
import struct

import ml
from helpers import GOLDEN, Random, raises
from ml.tensor import count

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


def test_other_operators_are_refused_by_name():
    with raises(ValueError, "edgetpu_shell.tflite", "operator 0 (edgetpu-custom-op)"):
        ml.Model(GOLDEN + "../cases/odd/edgetpu_shell.tflite", engine="mlcam")


def test_floats_are_added():
    model = tiny("add_f32")
    size = count(model.input_shape[0])
    first, second = [0.25 * n - 3 for n in range(size)], [n * n / 2 for n in range(size)]
    fills = [copy_of(struct.pack("<%df" % size, *values)) for values in (first, second)]
    (total,) = model.predict(fills, callback=lambda model, inputs, outputs: outputs)
    assert total.flatten().tolist() == [a + b for a, b in zip(first, second)]


def test_streaming_gives_the_same_bytes_and_views_outlive_their_model():
    fill = copy_of(bytes(Random(1).bytes(384)) * 128)
    kept = raw(ml.Model(BLAZEFACE, engine="mlcam"), fill)
    gc.collect()
    streamed = raw(ml.Model(BLAZEFACE, stream=True), fill)
    scores = kept[1].flatten().tolist()
    assert len(set(scores)) > 20
    assert streamed[1].flatten().tolist() == scores
