import math
import struct
import sys

from helpers import Random, assert_close, assert_same_detections, golden, raises
from ml import Tensor
from ml.utils import NMS


def test_the_firmwares_recorded_results():
    for case in golden("nms.json"):
        if "raises" in case:
            with raises(ValueError, "ROI"):
                NMS(case["window"][0], case["window"][1], case["roi"])
            continue
        nms = NMS(case["window"][0], case["window"][1], case["roi"])
        for box in case["boxes_xmin_ymin_xmax_ymax_score_label"]:
            nms.add_bounding_box(*box)
        classes = nms.get_bounding_boxes(**case["kwargs"])
        assert_same_detections(classes, case["result"], case["roi"][2] / case["window"][0])


def test_overlap_decays_the_weaker_box_of_any_class():
    nms = NMS(100, 100, (10, 20, 200, 50))
    nms.add_bounding_box(10, 10, 50, 50, 0.9, 0)
    nms.add_bounding_box(30, 10, 70, 50, 0.8, 2)
    expected = [[([30, 25, 80, 20], 0.9)], [], [([70, 25, 80, 20], 0.26335)]]
    assert_close(nms.get_bounding_boxes(), expected)


def test_only_x_and_y_of_keypoints_are_mapped():
    points = Tensor(bytearray(struct.pack("6f", 10, 20, 7, -5, 200, 9)), (2, 3), "f")
    nms = NMS(100, 100, (10, 20, 200, 50))
    nms.add_bounding_box(10, 10, 50, 50, 0.9, 0, keypoints=points)
    assert nms.get_bounding_boxes()[0][0][2] is points
    assert points.tolist() == [[30, 30, 7], [0, 120, 9]]


def test_the_window_may_be_given_in_floats():
    nms = NMS(200 / 2, 200 / 2, (0, 0, 200, 200))
    for row in range(20):
        nms.add_bounding_box(90, 5 * row, 120, 5 * row + 4, 0.9 - row / 100, 0)
    boxes = [box for box, _ in nms.get_bounding_boxes()[0]]
    assert boxes == [[180, 10 * row, 20, 8] for row in range(20)]


def test_nan_is_dropped():
    nms, nan = NMS(100, 100, (0, 0, 100, 100)), float("nan")
    nms.add_bounding_box(nan, 10, 50, 50, 0.9, 0)
    nms.add_bounding_box(10, 10, 50, 50, nan, 0)
    assert nms.get_bounding_boxes() == [[]]


def plain_soft_nms(boxes, threshold, sigma):
    kept = []
    while boxes:
        best = max(boxes, key=lambda entry: entry[1])
        boxes.remove(best)
        kept.append(best)
        x, y, w, h = best[0]
        for entry in boxes:
            a, b, c, d = entry[0]
            across, down = min(x + w, a + c) - max(x, a), min(y + h, b + d) - max(y, b)
            shared = max(across, 0) * max(down, 0)
            entry[1] *= math.exp(-((shared / (w * h + c * d - shared)) ** 2) / sigma)
        boxes = [entry for entry in boxes if entry[1] >= threshold]
    return kept


def test_it_is_plain_soft_nms():
    for seed in range(8):
        random, nms, boxes = Random(seed), NMS(400, 400, (0, 0, 400, 400)), []
        for _ in range(80 if seed else 520):
            x, y, largest = random.below(200), random.below(200), (8, 40, 190)[random.below(3)]
            w, h = 1 + random.below(largest), 1 + random.below(largest)
            boxes.append([[x, y, w, h], random.below(100000) / 100000])
            nms.add_bounding_box(x, y, x + w, y + h, boxes[-1][1], 0)
        assert_close(nms.get_bounding_boxes(0.2, 0.3)[0], plain_soft_nms(boxes, 0.2, 0.3))


def test_equal_scores_come_in_the_firmwares_order():
    (case,) = [case for case in golden("nms.json") if case["name"] == "ties among other scores"]
    samples = [[box[4] for box in case["boxes_xmin_ymin_xmax_ymax_score_label"]]]
    orders = [[found[0][0] // 12 for found in case["result"][0]]]
    if sys.implementation.name == "micropython":  # whose own sort the firmware uses
        random = Random(3)
        samples += [[(1 + random.below(4)) / 4 for _ in range(length)] for length in range(30)]
        orders += [
            sorted(range(len(s)), key=lambda i, s=s: s[i], reverse=True) for s in samples[1:]
        ]
    for scores, order in zip(samples, orders):
        nms = NMS(999, 9, (0, 0, 999, 9))
        for index, score in enumerate(scores):
            nms.add_bounding_box(12 * index, 0, 12 * index + 9, 9, score, 0)
        assert [found[0][0] // 12 for found in nms.get_bounding_boxes()[0]] == order


def test_boxes_is_the_list_of_candidates():
    nms = NMS(100, 100, (0, 0, 100, 100))
    nms.add_bounding_box(-5, 10.5, 50, 40.5, 0.75, 0)
    nms.add_bounding_box(60, 70, 80, 95, 0.5, 1)
    assert nms.boxes == [(0, 10, 50, 30, 0.75, 0, None), (60, 70, 20, 25, 0.5, 1, None)]
    del nms.boxes[0]
    nms.add_bounding_box(1, 2, 4, 8, 0.25, 0)
    assert nms.get_bounding_boxes() == [[([1, 2, 3, 6], 0.25)], [([60, 70, 20, 25], 0.5)]]
    nms.add_bounding_box(1, 2, 4, 8, 0.25, 0)
    nms.boxes = []
    assert nms.get_bounding_boxes() == [[]]
