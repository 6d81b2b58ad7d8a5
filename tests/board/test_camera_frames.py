from helpers import raises
from ml import Frame, Normalization

# In the full range of JPEG: red, red, and then a dark and a light grey.
YUV = bytes((76, 85, 76, 255, 30, 128, 220, 128))


def test_yuv_becomes_rgb():
    tensor = bytearray(12)
    Normalization()(Frame(YUV, 4, 1, "YUV422"))(tensor, (1, 1, 4, 3), "B")
    assert list(tensor) == [254, 0, 0, 254, 0, 0, 30, 30, 30, 220, 220, 220]
    with raises(ValueError, "pairs", "3"):
        Frame(YUV, 3, 1, "YUV422")


def test_drawing_on_yuv():
    frame = Frame(bytearray(YUV), 4, 1, "YUV422").set_pixel((3, 0), (0, 0, 255))
    assert list(frame.buffer) == [76, 85, 76, 255, 30, 255, 29, 107]


def test_a_jpeg_is_named_but_pixels_may_begin_like_one():
    with raises(ValueError, "JPEG", "jpeg.Decoder"):
        Frame(memoryview(b"\xff\xd8\xff\xdb\0C"), 4, 3, "RGB565_BE")
    assert Frame(b"\xff\xd8" * 12, 4, 3, "RGB565_BE").width() == 4
