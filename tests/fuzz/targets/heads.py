"""Any bytes, in about the shapes that a postprocessor wants, with odd settings.

A case is only a seed. The blob must end as its twin in NumPy does, which shares no code with it.
"""

import contextlib
import io
import math
import warnings
from operator import attrgetter
from types import SimpleNamespace
from unittest import mock

import numpy as np

import ml
from fuzz.oracle import is_clean
from fuzz.targets.arguments import Maker, kernels
from host_sim.backend import numpy_postprocess
from ml.native import postprocess

_HEADS = [
    ("edgeimpulse.Fomo", {}, [(1, 4, 4, 3)]),
    ("edgeimpulse.Fomo", {}, [(1, 2, 24, 24)]),
    ("darknet.YoloLC", {}, [(1, 35, 2, 2)]),
    ("darknet.YoloV2", {"anchors": [(1, 2)]}, [(1, 3, 3, 6)]),
    ("darknet.YoloV3", {"anchors": [3, 4, 9, 7]}, [(1, 2, 2, 7), (1, 4, 4, 7)]),
    ("ultralytics.YoloV5", {}, [(1, 63, 7)]),
    ("ultralytics.YoloV8", {}, [(1, 4, 21), (1, 21, 3)]),
    ("ultralytics.YoloV8", {}, [(1, 7, 600)]),
    ("ultralytics.YoloPose", {"keypoints": 2}, [(1, 11, 21)]),
    ("ultralytics.YoloEndToEnd", {}, [(1, 10, 6)]),
    (
        "mediapipe.mediapipe_detection_postprocess",
        {"anchor_grid": [(2, 1), (1, 4)]},
        [(1, 8, 1), (1, 8, 6)],
    ),
    (
        "mediapipe.mediapipe_detection_postprocess",
        {"anchors": [(0.2, 0.4), (0.7, 0.5)], "scores": [1], "cords": [0]},
        [(1, 2, 8), (1, 2, 1)],
    ),
    ("mediapipe.FaceLandmarks", {}, [(1, 1, 1, 30), (1, 1, 1, 1)]),
    ("mediapipe.HandLandmarks", {}, [(1, 1), (1, 1), (1, 63)]),
    ("mediapipe.MoveNet", {}, [(1, 4, 4, 17)]),
    ("mediapipe.MoveNet", {}, [(1, 1, 17, 3)]),
    ("SSD", {}, [(1, 5, 4), (1, 5), (1, 5), (1,)]),
    ("Segment", {}, [(1, 4, 4, 3)]),
    ("Segment", {}, [(1, 4, 4)]),
    ("Classify", {"top_k": 3, "softmax": True}, [(1, 5)]),
]
_ODD_VALUES = [0, 1, -1, 1e-45, 3e38, -3e38, math.inf, math.nan, -math.nan]


def call(data, path):
    maker = _HeadMaker(data)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
        with kernels(), mock.patch.object(postprocess, "_call", wraps=postprocess._call) as blob:
            ours = maker.outcome()
        if maker.is_exact:
            with mock.patch.object(postprocess, "_call", numpy_postprocess.run):
                assert repr(ours) == repr(_HeadMaker(data).outcome())
    if blob.called:
        return "reached the kernels"
    return "refused" if isinstance(ours, ValueError) else "answered"


class _HeadMaker(Maker):
    def __init__(self, seed):
        super().__init__(seed)
        # The twins round a score's decays in another order, and only C ranks -0 and -infinity.
        self.is_exact = self.random.random() < 0.5
        self.odd_values = _ODD_VALUES + ([] if self.is_exact else [-0.0, -math.inf])

    def outcome(self):
        try:
            return self.pick([self.detect] * 9 + [self.suppress])()
        except ValueError as error:
            if not is_clean(error):
                raise
            return error

    def detect(self):
        """A second frame has the same buffers, so it takes what the first has prepared."""
        name, keywords, shapes = self.pick(_HEADS)
        postprocessor = attrgetter(name)(ml.postprocessing)(**keywords)
        postprocessor.threshold, postprocessor.nms_threshold = self.setting(), self.setting()
        postprocessor.nms_sigma = self.sigma()
        shapes = self.bent(self.usually(shapes, [each[2] for each in _HEADS]))
        dtypes = [self.pick("bbbBhHiqffff") for _ in shapes]
        arrays = [np.zeros(shape, dtype) for shape, dtype in zip(shapes, dtypes)]
        model = SimpleNamespace(
            input_shape=[self.usually((1, 32, 32, 3), [(1, 1, 1, 1), (1, 8, 32767, 1), (1, 9)])],
            output_scale=[self.scale(dtype) for dtype in dtypes],
            output_zero_point=[self.usually(0, [-128, 127, 255]) for _ in dtypes],
            labels=self.usually(None, [["a"], ["a", "b", "c"]]),
        )
        results = []
        for _ in range(2):
            for array in arrays:
                self.fill(array)
            results.append(postprocessor(model, [None], arrays))
        return results

    def suppress(self):
        side = self.usually(64, [1, 32767])
        nms = ml.utils.NMS(side, side, (3, 5, 320, 240))
        for _ in range(self.pick([0, 1, 9, 40, 40, 600])):
            x, y, w, h = (self.random.uniform(0, side) for _ in "xywh")
            numbers = x, y, x + w / 2, y + h / 2, self.pick([0.5, self.random.random()])
            numbers = [self.usually(number, self.odd_values) for number in numbers]
            nms.add_bounding_box(*numbers, self.pick([0, 0, 3]))
        return nms.get_bounding_boxes(self.setting(), self.sigma())

    def sigma(self):
        return 0 if self.is_exact else self.setting()

    def setting(self):
        return self.usually(self.pick([0, 0.1, 0.3, 0.6]), [-1, 1, 2, 1e-45, 1e30, math.inf])

    def scale(self, dtype):
        usual = {"h": 2**-15, "H": 2**-16, "i": 1, "q": 1}.get(dtype, 0.004)
        return self.usually(usual, [-0.004, 0.1, 1, 1e-45, 1e30])

    def bent(self, shapes):
        """Now and then one length becomes another, in one output or in all."""
        old, new = self.pick(self.pick(shapes)), self.pick([0, 1, 1, 2, 3, 4, 5, 6, 7, 17])
        bent = [tuple(new if length == old else length for length in each) for each in shapes]
        ways = [bent, bent[:1] + shapes[1:], shapes[::-1], [each[1:] for each in shapes]]
        return self.pick([shapes] * 6 + ways)

    def fill(self, array):
        numbers = np.random.default_rng(self.random.getrandbits(32))
        if self.random.random() < 0.2 or array.itemsize < 4:
            array.flat = np.frombuffer(numbers.bytes(array.nbytes), array.dtype)
        elif array.dtype == "f":
            array[...] = numbers.uniform(0, self.pick([1, 1, 1, 40]), array.shape)
            is_odd = numbers.random(array.shape) < self.pick([0, 0.03, 0.3])
            array[is_odd] = numbers.choice(self.odd_values, is_odd.sum())
        else:
            array[...] = numbers.integers(0, self.pick([2, 4, 40]), array.shape)
