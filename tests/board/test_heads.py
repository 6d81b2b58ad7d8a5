"""The heads that OpenMV does not have, and what a postprocessor keeps from frame to frame."""

import gc
import struct
import sys

from helpers import Holder, assert_close, floats, raises
from ml import Frame, Tensor
from ml.postprocessing import SSD, Classify, Segment
from ml.postprocessing.darknet import YoloV2, YoloV3
from ml.postprocessing.edgeimpulse import Fomo
from ml.postprocessing.ultralytics import YoloEndToEnd, YoloPose, YoloV5, YoloV8
from ml.utils import draw_mask

CELLS = 42  # of a YOLO's grids, for this input
INPUT = ((1, 32, 64, 3),)
PICTURE = [Holder(roi=(10, 20, 128, 96))]  # twice as wide as the input, and three times as high


def run(postprocessor, *outputs, **facts):
    return postprocessor(Holder(input_shape=INPUT, **facts), PICTURE, list(outputs))


def table(count, length, records, by_field=False):
    """(1, count, length) or its transpose, of zeros but for {index: record}."""
    rows = [records.get(index, [0] * length) for index in range(count)]
    tensor = floats([value for row in rows for value in row], 1, count, length)
    return tensor.transpose(0, 2, 1).copy() if by_field else tensor


def test_pose_in_fractions_and_in_pixels():
    expected = [[], [([58, 44, 32, 48], 0.75, [[42.0, 68.0, 0.5], [106.0, 32.0, 0.25]])]]
    for box in ([0.5, 0.5, 0.25, 0.5], [32, 16, 16, 16]):
        for points in ([0.25, 0.5, 0.5, 0.75, 0.125, 0.25], [16, 16, 0.5, 48, 4, 0.25]):
            for by_field in (True, False):
                records = table(CELLS, 12, {7: box + [0.1, 0.75] + points}, by_field)
                none, ((found, score, joints),) = run(YoloPose(keypoints=2), records)
                assert [none, [(found, score, joints.tolist())]] == expected


def test_pose_says_how_many_keypoints_there_are_room_for():
    with raises(ValueError, "keypoints=21"):
        run(YoloPose(), table(CELLS, 68, {}, True), labels=["hand"])
    with raises(ValueError, "keypoints=5"):
        run(YoloPose(), table(CELLS, 20, {}, True))


def test_end_to_end_keeps_boxes_that_overlap():
    for across, down in ((1, 1), (64, 32)):
        corners = [0.25 * across, 0.25 * down, 0.75 * across, 0.5 * down]
        records = table(20, 6, {0: corners + [0.875, 16], 1: corners + [0.75, 0]})
        classes = run(YoloEndToEnd(), records)
        assert len(classes) == 17 and not any(classes[1:16])
        assert classes[::16] == [[([42, 44, 64, 24], score)] for score in (0.75, 0.875)]


def test_a_quantised_score_just_past_one_is_one():
    records = Tensor(bytes([32, 32, 96, 64, 128, 0]), (1, 1, 6), "B")
    found = run(YoloEndToEnd(), records, output_scale=[2 / 255], output_zero_point=[0])
    assert found == [[([42, 44, 64, 24], 1.0)]]


def test_yolov8_with_boxes_and_scores_apart():
    for classes in (1, 3, 4):
        for by_field in (True, False):
            boxes = table(CELLS, 4, {5: [32, 16, 16, 8], CELLS - 1: [48, 16, 9, 9]}, True)
            scores = table(CELLS, classes, {5: [0.25] * (classes - 1) + [0.75]}, by_field)
            expected = [[]] * (classes - 1) + [[([58, 56, 32, 24], 0.75)]]
            assert run(YoloV8(), boxes, scores) == run(YoloV8(), scores, boxes) == expected


def test_yolov5_in_percent():
    faint = {3: [8, 8, 4, 4, 1, 40, 60]}  # which is not a score of 1
    assert run(YoloV5(), table(3 * CELLS, 7, faint)) == ()
    faint[9] = [32, 16, 16, 8, 80, 5, 95]
    assert_close(run(YoloV5(), table(3 * CELLS, 7, faint)), [[], [([58, 56, 32, 24], 0.8)]])


def test_yolov3_gives_the_small_anchors_to_the_fine_grid():
    def grid(rows, cell, anchor, logits):
        record = [0, 0, 0, 0.693148] + logits  # in the middle, and twice as high as its anchor
        empty = [-9] * 7
        cells = [record if at == 2 * cell + anchor else empty for at in range(4 * rows * rows)]
        return floats([value for each in cells for value in each], 1, rows, 2 * rows, 14)

    coarse, fine = grid(1, 1, 0, [2, 9, -9]), grid(2, 4, 1, [9, -9, 1])
    expected = [[([90, 44, 32, 48], 0.880688)], [([22, 80, 8, 24], 0.730968)]]
    for anchors in (
        [2, 3, 4, 4, 16, 8, 20, 30],
        [[(16, 8), (20, 30)], [(2, 3), (4, 4)]],
        floats([2, 3, 4, 4, 16, 8, 20, 30], 4, 2),
    ):
        assert_close(run(YoloV3(anchors=anchors), coarse, fine), expected)
    assert run(YoloV3(0.9, anchors), coarse, fine) == ()  # the objectness alone would pass
    with raises(ValueError, "anchors"):
        YoloV3()
    with raises(ValueError, "equal share"):
        run(YoloV3(anchors=[1, 2, 3, 4, 5, 6]), coarse, fine)


def test_ssd_in_any_order_and_only_as_many_as_it_counts():
    boxes = floats([0.25, 0.5, 0.5, 1.25] + [0, 0, 0.5, 0.25] * 2, 1, 3, 4)
    classes, scores = floats([2, 0, 1], 1, 3), floats([0.875, 0.75, 0.9], 1, 3)
    count = floats([2], 1)
    expected = [[([10, 20, 32, 48], 0.75)], [], [([74, 44, 64, 24], 0.875)]]
    assert run(SSD(), boxes, classes, scores, count) == expected
    assert run(SSD(), scores, boxes, count, classes) == expected
    assert run(SSD(), boxes, scores, classes, count) == expected
    assert run(SSD(), boxes, classes, scores, floats([0], 1)) == ()


def test_segment_takes_scores_one_channel_or_classes():
    def mask(output, threshold=0.5, **facts):
        return run(Segment(threshold), output, **facts).tolist()

    scores = Tensor(struct.pack("6b", 1, 5, -3, -9, -8, 7), (1, 1, 2, 3), "b")
    assert mask(scores, output_scale=[0.5], output_zero_point=[0]) == [[1, 2]]
    assert mask(floats([0.25, 0.75], 1, 1, 2, 1)) == [[0, 1]]
    assert mask(floats([0.25, 0.75], 1, 1, 2, 1), 0.8) == [[0, 0]]
    assert mask(floats([0.25, -0.75], 1, 1, 2, 1)) == [[1, 0]]  # logits
    assert mask(floats([7, 0], 1, 1, 2)) == [[7, 0]]


def test_a_mask_is_drawn_on_every_other_line():
    frame = Frame(bytearray(6 * 4), 6, 4, "GRAYSCALE")
    draw_mask(frame, Tensor(bytes([0, 1, 2, 3]), (2, 2), "B"), [None, 7, 9], (1, 0, 4, 4))
    assert list(frame.buffer) == [0, 0, 0, 7, 7, 0] + [0] * 6 + [0, 9, 9, 0, 0, 0] + [0] * 6


def test_one_sigmoid_stands_for_two_labels():
    labels = ["red", "blue"]
    assert run(Classify(), floats([0.75], 1, 1), labels=labels) == [("blue", 0.75)]
    assert run(Classify(), floats([0.5], 1, 1), labels=labels) == [("red", 0.5)]
    both = run(Classify(2), floats([0.125], 1, 1), labels=labels)
    assert both == [("red", 0.875), ("blue", 0.125)]
    assert run(Classify(), floats([0.125], 1, 1)) == [(0, 0.125)]


def test_softmax_is_for_logits():
    best = run(Classify(2, softmax=True), floats([1000, 1002, 1001], 1, 3))
    assert_close(best, [(1, 0.665241), (2, 0.244728)])
    assert_close(run(Classify(softmax=True), floats([-2], 1, 1), labels=[5, 6]), [(5, 0.880797)])


def test_the_wrong_postprocessor_names_the_right_one():
    box = [0.25, 0.25, 0.5, 0.75]
    pose = table(CELLS, 56, {2: box + [0.9] + [0.7, 0.2, 0.1] * 17}, True)
    coco = table(CELLS, 84, {2: box + [0.9] + [0.001] * 79}, True)
    grid = floats([0] * 7 * 3 * 2, 1, 1, 2, 21)
    for given, outputs, named in (
        (
            YoloV8(),
            [pose],
            "keypoints where the scores of classes should be; use ultralytics.YoloPose",
        ),
        (YoloPose(), [coco], "use ultralytics.YoloV8"),
        (YoloV5(), [coco.transpose(0, 2, 1)], "use ultralytics.YoloV8"),
        (YoloV8(), [table(3 * CELLS, 7, {})], "use ultralytics.YoloV5"),
        (YoloEndToEnd(), [table(3 * CELLS, 6, {})], "use ultralytics.YoloV5"),
        (YoloV5(), [table(300, 6, {})], "use ultralytics.YoloEndToEnd"),
        (YoloV5(), [table(20, 6, {0: box + [0.9, 16]})], "use ultralytics.YoloEndToEnd"),
        (YoloV5(), [table(20, 6, {0: box + [0.9, 0]})], "use ultralytics.YoloEndToEnd"),
        (YoloV8(), [table(120, 6, {0: box + [0.9, 16]})], "score of 16; use ultralytics.YoloEnd"),
        (YoloV8(), [table(20, 6, {0: box + [0.9, 0]})], "use ultralytics.YoloEndToEnd"),
        (YoloV2(), [grid, floats([0] * 21 * 8, 1, 2, 4, 21)], "use darknet.YoloV3"),
        (Fomo(), [floats([0, 5] * 30, 1, 1, 2, 30)], "score of 5; use darknet.YoloV2"),
        (
            Classify(),
            [floats([0] * 4, 1, 1, 4)] + [floats([0], *s) for s in ([1, 1], [1, 1], [1])],
            "use SSD",
        ),
        (SSD(), [floats([0.5, 0.5], 1, 2)], "use Classify"),
    ):
        with raises(ValueError, type(given).__name__ + " wants", named):
            run(given, *outputs)


def test_a_detector_of_52_classes_is_no_pose():
    cards = table(CELLS, 56, {2: [0.5, 0.5, 0.5, 0.5, 0.75] + [0.01] * 51}, True)
    assert run(YoloV8(), cards) == [[([42, 44, 64, 48], 0.75)]]


def test_a_later_frame_heeds_whatever_has_changed():
    def centres(detector, output, scale=1 / 256, shape=INPUT):
        model = Holder(input_shape=shape, output_scale=(scale,), output_zero_point=(0,))
        return [(box, score) for each in detector(model, [None], [output]) for box, score in each]

    fomo, data = Fomo(w_scale=1, h_scale=1), bytearray([0, 192, 0, 0])
    cells = Tensor(data, (1, 1, 2, 2), "B")
    assert centres(fomo, cells) == centres(fomo, cells) == [([0, 0, 32, 32], 0.75)]
    data[1], data[3] = 0, 128
    assert centres(fomo, cells) == [([32, 0, 32, 32], 0.5)]
    assert centres(fomo, cells, 1 / 128) == [([32, 0, 32, 32], 1.0)]
    assert centres(fomo, cells, 1 / 128, ((1, 8, 16, 3),)) == [([8, 0, 8, 8], 1.0)]
    assert centres(fomo, cells) == [([32, 0, 32, 32], 0.5)]
    assert centres(fomo, Tensor(data, (1, 1, 2, 2), "b")) == []
    assert centres(fomo, Tensor(bytes([0, 192, 0, 0]), (1, 1, 2, 2), "B"))[0][1] == 0.75
    assert centres(fomo, cells) == [([32, 0, 32, 32], 0.5)]
    fomo.h_scale = 0.5
    assert centres(fomo, cells) == [([32, 8, 32, 16], 0.5)]
    fomo.threshold = 0.6
    assert centres(fomo, cells) == []


def test_a_postprocessor_does_not_keep_the_outputs_alive():
    detectors, nbytes = [Fomo() for _ in range(10)], 50_000
    if sys.implementation.name != "micropython":
        data = bytearray(nbytes)
        before = sys.getrefcount(data)
        run(detectors[0], Tensor(data, (1, 1, 2, 2), "f"))
        assert sys.getrefcount(data) == before
        return
    gc.collect()
    before = gc.mem_alloc()
    for detector in detectors:
        run(detector, Tensor(bytearray(nbytes), (1, 1, 2, 2), "f"))
    gc.collect()
    assert gc.mem_alloc() - before < 3 * nbytes  # the stack may still point at the last
