"""Tests doorbell.py on a PC. The `camera` fixture comes with mlcam.

pytest examples/test_doorbell.py
"""

from pathlib import Path

import numpy as np
import pytest

from host_sim.sources import SAMPLE_PHOTO as VISITOR

SCRIPT = Path(__file__).with_name("doorbell.py")
NOBODY = np.full((240, 320, 3), (90, 120, 150), np.uint8)


def test_it_rings_once_for_each_visit(camera):
    run = camera.feed(NOBODY, VISITOR, VISITOR, NOBODY, VISITOR).run(SCRIPT)
    assert run.lines == ["ding dong", "ding dong"]
    assert run.uart == {1: b"RING 1\nRING 1\n"}
    assert run.leds == {"LED_GREEN": [0, 1, 1, 0, 1]}


def test_it_frames_the_face(camera):
    run = camera.feed(VISITOR).run(SCRIPT)
    [((x, y, w, h), score, _points)] = run.predictions[0]
    assert score > 0.8
    assert tuple(run.frames[0][y + h - 1, x + w // 2]) == (0, 255, 0)


@pytest.mark.camera(board="openmv-h7")
def test_the_model_is_too_large_for_an_h7(camera):
    with pytest.raises(OSError, match="does not fit"):
        camera.run(SCRIPT)
