"""The old `tf` API, wherever `ml` runs. The models give their input back."""

import ml
from helpers import GOLDEN, Random, assert_close, raises
from ml import tf

GREY_16 = GOLDEN + "tiny_models/img_u8_16.tflite"


def tiny(name):
    return tf.load(GOLDEN + "tiny_models/%s.tflite" % name, load_to_fb=True)


def grey(width, height, cells=None):
    pixels = Random(3).bytes(width * height) if cells is None else bytearray(width * height)
    for (x, y), level in (cells or {}).items():
        pixels[y * width + x] = level
    return ml.Frame(pixels, width, height, "GRAYSCALE")


def boxes(results):
    return [result.rect() for result in results]


def test_a_models_facts_are_methods():
    net = tiny("img_i8_odd")
    assert (net.input_height(), net.input_width(), net.input_channels()) == (2, 2, 3)
    assert (net.input_datatype(), net.output_zero_point()) == ("int8", 5)
    assert_close(net.output_scale(), 0.02)
    assert net.len() == len(open(GOLDEN + "tiny_models/img_i8_odd.tflite", "rb").read())
    flat = tiny("id_u8_half")
    assert (flat.output_height(), flat.output_width(), flat.output_channels()) == (1, 1, 16)
    assert (flat.output_datatype(), tiny("img_f32").input_datatype()) == ("uint8", "float")
    planar = tiny("img_nchw")
    assert (planar.input_height(), planar.input_width(), planar.input_channels()) == (8, 8, 3)


def test_the_middle_of_a_wide_roi_is_classified():
    picture = grey(50, 20)
    (result,) = tf.classify(GREY_16, picture, roi=(4, 2, 40, 16))
    middle = [picture.buffer[(2 + y) * 50 + 16 + x] / 255 for y in range(16) for x in range(16)]
    assert_close(result.output(), middle)
    x, y, w, h, scores = result
    assert (x, y, w, h) == (result.x(), result.y(), result.w(), result.h()) == (4, 2, 40, 16)
    assert scores is result[-1] is result.output()


def test_an_input_with_no_axis_for_channels_takes_a_picture():
    picture = grey(4, 4)
    scores = tiny("img_rank3").classify(picture)[0].output()
    assert_close(scores, [level / 255 for level in picture.buffer])


def test_windows_shrink_and_slide():
    net, picture = tiny("img_f32"), grey(100, 60)
    found = net.classify(picture, min_scale=0.64, scale_mul=0.8, x_overlap=0.75, y_overlap=0.5)
    assert boxes(found) == [(0, 0, 100, 60), (10, 6, 80, 48), (18, 10, 64, 38), (34, 10, 64, 38)]
    quarters = net.classify(picture, roi=(10, 20, 200, 40), min_scale=0.5)[1:]
    assert boxes(quarters) == [(x, y, 45, 20) for y in (20, 40) for x in (10, 55)]
    centred = net.classify(picture, min_scale=0.2, x_overlap=-1, y_overlap=-1)
    assert boxes(centred) == [(0, 0, 100, 60), (25, 15, 50, 30), (37, 22, 25, 15)]


def test_arguments_out_of_range_are_named():
    net, picture = tiny("img_f32"), grey(4, 4)
    for name, value in (("min_scale", 0), ("scale_mul", 1), ("x_overlap", 1), ("y_overlap", -0.5)):
        with raises(ValueError, name):
            net.classify(picture, **{name: value})
    with raises(OSError, "ROI"):
        net.detect(picture, roi=(4, 0, 2, 2))
    with raises(ValueError, "takes 16 values, not 2"):
        tiny("id_i8_half").regression([1, 2])
    with raises(OSError, "trained.tflite", "labels"):
        tf.load_builtin_model("trained")


def test_segments_are_the_raw_bytes_of_each_channel():
    pixels = bytes([0, 0, 255, 8, 4, 132, 66, 130, 16, 255, 255, 0])  # exact in RGB565
    picture = ml.Frame(pixels, 2, 2, "RGB888")
    for name, slack in (("img_i8_odd", 0), ("img_f32", 1)):
        for channel, plane in enumerate(tiny(name).segment(picture)):
            assert (plane.width(), plane.height()) == (2, 2)
            assert_close(list(plane.buffer), list(pixels)[channel::3], slack)


def test_blobs_join_by_their_sides_and_are_placed_in_the_roi():
    cells = {(9, 1): 200, (9, 2): 131, (8, 2): 255, (10, 3): 140, (19, 5): 128, (4, 6): 150}
    (found,) = tf.detect(GREY_16, grey(24, 16, cells))
    assert boxes(found) == [(8, 1, 2, 2), (10, 3, 1, 1), (19, 5, 1, 1), (4, 6, 1, 1)]
    assert_close([each.output() * 255 for each in found], [195.0, 140.0, 128.0, 150.0])
    (found,) = tf.detect(GREY_16, grey(24, 16, cells), thresholds=[(0, 199)], invert=True)
    assert boxes(found) == [(9, 1, 1, 1), (8, 2, 1, 1)]


def test_regression_rounds_and_saturates():
    values = [0.2, 0.3, -0.2, -0.3, 1.74, 1.76, 500, -500] * 2
    wanted = [0.0, 0.5, 0.0, -0.5, 1.5, 2.0, 58.5, -69.0] * 2
    assert tiny("id_i8_half_zp10").regression(values) == wanted
    rows = [[1, 2.5, 3], [4, 5, 6], [7, 8, -9]]
    assert tf.regression(tiny("id_f32_3x3"), rows) == rows[0] + rows[1] + rows[2]
