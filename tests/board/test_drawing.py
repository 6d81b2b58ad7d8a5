import ml
from helpers import raises


def test_a_read_only_frame_says_so():
    for pixels in (bytes(12), memoryview(bytes(12))):
        with raises(TypeError, "<Frame 4x3 GRAYSCALE>", "read-only", "bytearray(pixels)"):
            ml.Frame(pixels, 4, 3, "GRAYSCALE").draw_line((0, 0, 3, 2))
