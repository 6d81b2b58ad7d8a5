import struct

from helpers import GOLDEN, Random, golden, golden_array, raises
from ml import Frame, Normalization, Tensor, layout

LETTERS = {"int8": "b", "uint8": "B", "float32": "f"}


def fill(norm, frame, shape, dtype="B"):
    buffer = bytearray(shape[1] * shape[2] * shape[3] * struct.calcsize(dtype))
    norm(frame)(buffer, shape, ord(dtype))
    return Tensor(buffer, shape, dtype)


def test_the_firmwares_recorded_tensors():
    for case in golden("preprocess/cases.json"):
        source = golden_array("preprocess/" + case["source"])
        frame = Frame(source, case["source_w"], case["source_h"], case["source_format"])
        shape, dtype = case["tensor_shape"], LETTERS[case["tensor_dtype"]]
        got = fill(Normalization(**case["normalization"]), frame, shape, dtype)
        recorded = Tensor(golden_array("preprocess/" + case["expected"]), shape, dtype)
        rows = shape[1] - case["unwritten_last_row"]
        columns = shape[2] - case["unwritten_last_column"]
        assert got[0, :rows, :columns].tobytes() == recorded[0, :rows, :columns].tobytes(), case


def test_the_edge_that_the_firmware_leaves_stale_is_written():
    frame = Frame(bytes(range(100, 141)) * 2, 41, 2, "GRAYSCALE")
    assert fill(Normalization(), frame, (1, 2, 16, 1))[0, 0, -2:, 0].tolist() == [135, 138]


def test_nchw_gets_planes():
    frame = Frame(Random(1).bytes(2 * 9 * 7), 9, 7, "RGB565")
    for dtype in "bf":
        planes = fill(Normalization(), frame, (1, 3, 4, 5), dtype)
        interleaved = fill(Normalization(), frame, (1, 4, 5, 3), dtype)
        assert planes.tolist() == layout.to_nchw(interleaved).tolist()


def test_24_bit_formats_blend_each_channel_as_grey():
    data, shape = Random(2).bytes(3 * 9 * 7), (1, 5, 4, 3)
    rgb = fill(Normalization(), Frame(data, 9, 7, "RGB888"), shape)
    bgr = fill(Normalization(), Frame(data, 9, 7, "BGR888"), shape)
    for channel in range(3):
        plane = Frame(Tensor(data, (63, 3), "B")[:, channel].tobytes(), 9, 7, "GRAYSCALE")
        grey = fill(Normalization(), plane, (1, 5, 4, 1))[0, :, :, 0].tolist()
        assert rgb[0, :, :, channel].tolist() == bgr[0, :, :, 2 - channel].tolist() == grey


def test_byte_order_and_row_padding():
    padded = Random(3).bytes(7 * 21)
    pixels = Tensor(padded, (7, 9, 2), "B", (21, 2, 1))
    frames = (
        Frame(padded, 9, 7, "RGB565", stride=21),
        Frame(pixels.tobytes(), 9, 7, "RGB565"),
        Frame(pixels[:, :, ::-1].tobytes(), 9, 7, "RGB565_BE"),
    )
    first, second, third = [fill(Normalization(), each, (1, 5, 4, 3)).tolist() for each in frames]
    assert first == second == third


def test_crop_and_letterbox():
    frame = Frame(bytes(range(1, 9)), 4, 2, "GRAYSCALE")
    assert list(fill(Normalization(fit="crop"), frame, (1, 2, 2, 1)).buffer) == [2, 3, 6, 7]
    boxed = fill(Normalization(fit="letterbox"), frame, (1, 4, 4, 1), "b")
    assert [v + 128 for v in boxed.flatten()] == [0] * 4 + list(range(1, 9)) + [0] * 4


def test_each_picture_gets_its_own_clipped_roi():
    small, large = Frame(bytes(64), 8, 8, "GRAYSCALE"), Frame(bytes(400), 20, 20, "GRAYSCALE")
    norm = Normalization()
    assert (norm(small).roi, norm(large).roi, norm.roi) == ((0, 0, 8, 8), (0, 0, 20, 20), None)
    assert Normalization(roi=(-2, 5, 6, 9))(small).roi == (0, 5, 4, 3)


def test_a_frame_stays_inside_its_buffer():
    with raises(ValueError, "needs 24 bytes", "has 23"):
        Frame(bytes(23), 4, 3, "RGB565")
    with raises(ValueError, "stride is 7"):
        Frame(bytes(99), 4, 3, "RGB565", stride=7)
    with raises(ValueError, "RGB565_BE", "'YUV'"):
        Frame(bytes(99), 4, 3, "YUV")
    with raises(TypeError):
        Normalization()(Frame(bytes(4), 2, 2, "GRAYSCALE"))(bytes(4), (1, 2, 2, 1), 66)


def test_picture_files():
    for name in ("grey8.bmp", "grey.pgm", "rgb24.bmp", "rgb.ppm"):
        frame = Frame.load(GOLDEN + "preprocess/files/" + name)
        narrow = Frame(
            bytearray(2 * frame.width() * frame.height()), frame.width(), frame.height(), "RGB565"
        )
        recorded = golden_array("preprocess/files/%s.npy" % name)
        if frame.format() == "GRAYSCALE":
            assert frame.buffer == recorded
            continue
        rgb = fill(Normalization(), frame, (1, frame.height(), frame.width(), 3))[0]
        for y, row in enumerate(rgb.tolist()):
            for x, pixel in enumerate(row):
                narrow.set_pixel((x, y), pixel)
        assert narrow.buffer == recorded


def test_a_stride_that_c_could_not_hold_and_an_empty_input_are_refused():
    for stride in (1 << 32, 2.5):
        with raises(ValueError, "stride"):
            Frame(bytearray(2), 2, 1, "GRAYSCALE", stride)
    with raises(ValueError, "above 0"):
        Normalization()(Frame(bytearray(2), 2, 1, "GRAYSCALE"))(bytearray(0), (1, 4, 0, 3), "b")
