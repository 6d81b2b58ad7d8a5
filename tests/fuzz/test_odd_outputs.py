"""Outputs on which fuzzing found a postprocessor wrong."""

from types import SimpleNamespace

import numpy as np
import pytest

import ml
from ml.postprocessing import darknet, outputs, ultralytics

MODEL = SimpleNamespace(input_shape=[(1, 32, 32, 3)])


def test_a_threshold_holds_over_the_whole_range_of_int32():
    scores = np.int32([[200_000], [2**31 - 1], [-(2**31)], [700_000], [-200_000]])
    assert outputs.Output(scores, 1e-6).above(0.6) == [1, 3]
    assert outputs.Output(scores, 1e-6).above(-0.3) == [0, 1, 3, 4]


def test_an_output_with_nothing_in_it_is_named():
    with pytest.raises(ValueError, match=r"outputs are \(1, 0, 0, 35\)"):
        darknet.YoloV2()(MODEL, [None], [np.zeros((1, 0, 0, 35), "f")])
    with pytest.raises(ValueError, match=r"outputs are \(1, 4, 21\), \(1, 21, 0\)"):
        ultralytics.YoloV8()(MODEL, [None], [np.zeros((1, 4, 21), "f"), np.zeros((1, 21, 0), "f")])
    blaze = ml.postprocessing.mediapipe.mediapipe_detection_postprocess(
        anchors=[(0, 0)], scores=[0]
    )
    with pytest.raises(ValueError, match=r"outputs are \(0, 0\)"):
        blaze(MODEL, [None], [np.zeros((0, 0), "f"), np.zeros((0, 8), "f")])
