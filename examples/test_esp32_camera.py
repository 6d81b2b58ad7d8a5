"""Tests esp32_camera.py on a PC.

pytest examples/test_esp32_camera.py
"""

from pathlib import Path

import numpy as np
import pytest

SCRIPT = Path(__file__).with_name("esp32_camera.py")
RED, BLUE = (np.full((240, 320, 3), rgb, np.uint8) for rgb in ((230, 20, 40), (30, 60, 220)))


@pytest.mark.parametrize("board", ["esp32-cam", "xiao-esp32s3-sense"])
def test_it_names_each_colour_and_writes_on_the_picture(camera, board):
    run = camera.feed(RED, BLUE).run(SCRIPT, board=board)
    assert [line.split()[0] for line in run.lines] == ["red", "blue"]
    for frame, scene in zip(run.frames, (RED, BLUE), strict=True):
        assert np.unique(frame[:24]).tolist() == [0, 255]  # white letters on a black strip
        assert np.allclose(frame[24:], scene[24:], atol=7)  # RGB565 drops the low bits
