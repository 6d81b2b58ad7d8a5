"""OpenMV's images of every format as inputs, and memory that is not ours."""

import gc
import weakref

import numpy as np
import pytest

from host_sim.builtin import image
from host_sim.emulator.session import Session
from host_sim.paths import MODELS
from support.machines import every_machine, run

FORMATS = pytest.mark.parametrize("name", ["BAYER", "YUV422", "JPEG", "PNG", "BINARY"])
FACE = "blazeface_front_128.tflite"
HEIGHT, WIDTH = 12, 16


def noise(name, width=50, height=40):
    rgb = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    return image.from_rgb(rgb, getattr(image, name))


def tensor(picture, channels, stock=None, **options):
    with Session(stock=stock) as session:
        buffer, shape = bytearray(HEIGHT * WIDTH * channels), (1, HEIGHT, WIDTH, channels)
        session.load("ml").Normalization(**options)(picture)(buffer, shape, "B")
    return np.reshape(buffer, shape[1:])


@FORMATS
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("roi", [None, (7, 5, 30, 22), (3, 1, WIDTH, 30), (4, 4, 5, 6)])
def test_any_format_gives_openmvs_tensor(name, channels, roi):
    picture = noise(name)
    expected = tensor(picture, channels, "5.0", roi=roi)
    np.testing.assert_array_equal(tensor(picture, channels, roi=roi), expected)


@FORMATS
@pytest.mark.parametrize(
    "size, roi", [((WIDTH, HEIGHT), None), ((50, 40), (7, 5, WIDTH, HEIGHT))], ids=["all", "roi"]
)
def test_a_region_of_the_inputs_very_size_keeps_its_pixels(name, size, roi):
    picture = noise(name, *size)
    x, y, w, h = roi or (0, 0, *size)
    expected = image.to_rgb(picture)[y : y + h, x : x + w]
    np.testing.assert_array_equal(tensor(picture, 3, roi=roi), expected)


@pytest.mark.parametrize("name", ["BAYER", "YUV422"])
def test_openmvs_own_package_locks_up_on_that_size(name):
    with pytest.raises(RuntimeError, match="locks a camera up"):
        tensor(noise(name, WIDTH, HEIGHT), 3, "5.0")


def test_the_column_that_the_firmware_leaves_out_repeats_its_neighbour():
    picture = noise("PNG", width=41)
    ours, theirs = tensor(picture, 3), tensor(picture, 3, "5.0")
    assert not theirs[:, -1].any()
    np.testing.assert_array_equal(ours, theirs[:, [*range(WIDTH - 1), WIDTH - 2]])


def test_a_letterbox_has_the_converted_picture_between_its_bars():
    picture = noise("YUV422", WIDTH, 6)
    expected = np.pad(image.to_rgb(picture), ((3, 3), (0, 0), (0, 0)))
    np.testing.assert_array_equal(tensor(picture, 3, fit="letterbox"), expected)


@FORMATS
def test_a_frame_of_any_format(name):
    picture = noise(name, WIDTH, HEIGHT)
    with Session() as session:
        buffer, ml = bytearray(HEIGHT * WIDTH * 3), session.load("ml")
        ml.Normalization()(ml.Frame(picture))(buffer, (1, HEIGHT, WIDTH, 3), "B")
    assert buffer == image.to_rgb(picture).tobytes()


def test_a_jpeg_needs_no_copy_at_full_size():
    picture = noise("JPEG", 640, 480)
    with Session(board="openmv-h7") as session:
        buffer = bytearray(96 * 96)
        session.load("ml").Normalization()(picture)(buffer, (1, 96, 96, 1), "B")
    assert len(set(buffer)) > 50


def test_raw_samples_of_the_inputs_size_need_no_more_heap_than_scaled_ones():
    picture, shape = noise("BAYER", 96, 95), (1, 95, 96, 3)
    with Session(board="openmv-h7") as session:
        bound, buffer = session.load("ml").Normalization()(picture), bytearray(95 * 96 * 3)
        room, rest = session.heap.lease(96 * 96 * 2), []
        while session.heap.largest_free:
            rest.append(session.heap.lease(session.heap.largest_free))
        del room
        bound(buffer, shape, "B")
    assert buffer == image.to_rgb(picture).tobytes()


@pytest.mark.parametrize("holder", ["Normalization()", "Frame"])
def test_whatever_holds_pixels_holds_their_image(camera, holder):
    script = f"""
        import gc, image, ml
        picture = image.Image(4, 1, image.GRAYSCALE, buffer=bytearray(b"1234"))
        held, buffer = ml.{holder}(picture.copy()), bytearray(4)
        gc.collect()
        (held if callable(held) else ml.Normalization()(held))(buffer, (1, 1, 4, 1), "B")
        print(bytes(buffer))
    """
    result = camera.run_source(script)
    assert result.lines == ["b'1234'"] and not result.warnings


def test_an_image_is_let_go_with_its_holder():
    with Session() as session:
        picture = noise("RGB565")
        bound, alive = session.load("ml").Normalization()(picture), weakref.ref(picture)
        del picture
        assert alive()
        del bound
        gc.collect()
        assert not alive()


def test_an_image_is_read_as_it_is_when_the_input_is_filled():
    with Session() as session:
        picture, buffer = noise("RGB565", WIDTH, HEIGHT), bytearray(HEIGHT * WIDTH)
        bound = session.load("ml").Normalization()(picture)
        picture.to_grayscale()
        bound(buffer, (1, HEIGHT, WIDTH, 1), "B")
    assert buffer == bytes(picture)


@pytest.mark.parametrize("engine", ["openmv", "mlcam"])
def test_raw_outputs_outlive_only_a_model_of_our_engine(camera, engine):
    script = f"""
        import gc, image, ml
        model = ml.Model("/rom/{FACE}", engine="{engine}")
        raw = model.predict([image.Image(9, 9, image.RGB565)], callback=lambda m, i, o: o[0])
        before = raw.tolist()
        del model
        gc.collect()
        print(raw.tolist() == before)
    """
    result = camera.run_source(script)
    assert result.lines == [str(engine == "mlcam")]
    assert any("raw output" in warning for warning in result.warnings) == (engine == "openmv")


FILL = f"""
import ml
model = ml.Model("/rom/{FACE}", engine="mlcam")
def fill(buffer, shape, dtype):
    print(type(buffer).__name__)
    buffer[:] = pixels
pixels = bytes(range(0, 256, 2)) * 384
array = ml.Tensor(pixels, model.input_shape[0], model.input_dtype[0])
array = ml.utils.dequantize(type("Input", (), dict(
    output_dtype=model.input_dtype,
    output_scale=model.input_scale,
    output_zero_point=model.input_zero_point,
)), array)
print(model.predict([fill])[0].tolist() == model.predict([array])[0].tolist())
"""


def test_a_fill_function_gets_a_bytearray(camera):
    assert camera.run_source(FILL).lines == ["bytearray", "True"]


@every_machine
@pytest.mark.slow
def test_a_fill_function_gets_a_bytearray_on_a_board(machine):
    assert run(machine, FILL, rom={FACE: MODELS / FACE}).split() == ["bytearray", "True"]
