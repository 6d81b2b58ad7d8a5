import struct

from helpers import (
    Holder,
    assert_close,
    assert_same_detections,
    floats,
    golden,
    golden_array,
    raises,
)
from ml import Tensor, layout, utils
from ml.postprocessing import Classify
from ml.postprocessing.edgeimpulse import Fomo
from ml.postprocessing.mediapipe import BlazeFace, HandLandmarks, MoveNet
from ml.postprocessing.ultralytics import YoloV5, YoloV8

CASES = {case["name"]: case for case in golden("postprocess.json")}


def outputs_of(case):
    files = zip(case["raw_outputs"], case["output_shape"], case["output_dtype"])
    return [Tensor(golden_array(name), shape, dtype) for name, shape, dtype in files]


def run(case, outputs=None, postprocessor=None, **changes):
    module = __import__(case["module"], None, None, ("*",))
    postprocessor = postprocessor or getattr(module, case["class"])(**case["kwargs"])
    model = Holder(**dict(case, **changes))
    return postprocessor(model, [Holder(roi=case["input_roi"])], outputs or outputs_of(case))


def assert_recorded(case, got):
    recorded = case["result"]
    assert case["result_types"].startswith(type(got).__name__), case["name"]
    if not case["result_types"].startswith("list[list"):
        got, recorded = [got], [recorded]
    assert_same_detections(got, recorded, case["input_roi"][2] / case["input_shape"][0][2])


def test_the_firmwares_recorded_results():
    for name, case in CASES.items():
        if name != "movenet_int8":
            assert_recorded(case, run(case))


def test_movenet_dequantises_where_the_firmware_finds_nothing():
    ((box, score, joints),) = run(CASES["movenet_int8"])
    ((float_box, float_score, _),) = CASES["movenet_float"]["result"]
    assert box == float_box and abs(score - float_score) < 1 / 256 and joints.shape == (17, 3)


def test_movenet_reads_the_usual_list_of_joints():
    rows = [[0.5, 0.5, 0.1]] * 15 + [[0.25, 0.125, 0.7], [0.75, 0.5, 0.9]]
    joints = floats([value for row in rows for value in row], 1, 1, 17, 3)
    ((box, score, points),) = run(CASES["movenet_float"], [joints], MoveNet())
    assert_close((box, score, points[16].tolist()), ([40, 60, 120, 120], 0.8, [160.0, 180.0, 0.9]))


def test_outputs_are_found_in_any_order():
    for name, order in (("blazeface_int8", (2, 3, 1, 0)), ("hand_landmarks_right", (3, 2, 0, 1))):
        case = CASES[name]
        outputs = outputs_of(case)
        keys = ("output_scale", "output_zero_point")
        changes = {key: [case[key][index] for index in order] for key in keys}
        assert_recorded(case, run(case, [outputs[index] for index in order], **changes))


def test_channels_first_models_give_the_same_boxes():
    for name in ("fomo_float_non_square", "yolov2_non_square_grid", "movenet_float"):
        case = CASES[name]
        _, height, width, channels = case["input_shape"][0]
        nchw = {"input_shape": [(1, channels, height, width)], "input_layout": ("NCHW",)}
        (grid,) = outputs_of(case)
        assert_recorded(case, run(case, [layout.to_nchw(grid)], **nchw))
        assert_recorded(case, run(case, [grid], **nchw))


def test_transposed_yolo_exports():
    for name in ("yolov5_int8", "yolov8_int8", "yolov8_80_classes"):
        case = CASES[name]
        assert_recorded(case, run(case, [outputs_of(case)[0].transpose(0, 2, 1)]))


def test_yolo_boxes_in_pixels():
    case = CASES["yolov8_float"]
    (records,) = outputs_of(case)
    values = records.flatten().tolist()
    pixels = [value * 192 for value in values[: 4 * 189]] + values[4 * 189 :]
    assert_recorded(case, run(case, [floats(pixels, *records.shape)]))


def test_threshold_zero_keeps_what_a_higher_one_keeps():
    case = CASES["yolov8_float"]
    assert run(case, None, YoloV8(0.0, 0.3)) == run(case, None, YoloV8(0.3, 0.3)) != ()


def test_the_wrong_model_is_named_by_its_shapes():
    for postprocessor, name, wanted, got in (
        (BlazeFace(), "blazepalm_int8", "(1, 896, 16)", "(1, 2016, 1), (1, 2016, 18)"),
        (Fomo(), "yolov8_float", "(1, H, W, classes)", "(1, 7, 189)"),
        (YoloV5(), "yolov8_80_classes", "5 + classes", "(1, 84, 189)"),
        (HandLandmarks(), "face_landmarks", "(1, 63)", "(1, 1, 1, 30)"),
        (Classify(), "movenet_float", "(1, classes)", "(1, 16, 16, 17)"),
        (Classify(), "blazepalm_int8", "(1, classes)", "(1, 2016, 1), (1, 2016, 18)"),
        (Classify(), "face_landmarks", "(1, classes)", "(1, 1, 1, 30)"),
        (YoloV5(), "blazepalm_int8", "5 + classes", "(1, 2016, 1), (1, 2016, 18)"),
        (YoloV8(), "blazeface_int8", "4 + classes", "(1, 512, 16)"),
    ):
        with raises(ValueError, type(postprocessor).__name__, wanted, got):
            run(CASES[name], None, postprocessor)


def test_a_model_that_takes_no_picture_is_the_wrong_one():
    with raises(ValueError, "4 + classes", "(1, 7, 189)", "(1, 1960)"):
        run(CASES["yolov8_float"], input_shape=[(1, 1960)])


def test_classify_finds_the_scores_among_several_outputs_by_the_labels():
    outputs = [floats([9, 8, 7], 1, 3), floats([0.25, 0.75], 1, 2)]
    assert Classify()(Holder(labels=["a", "b"]), [None], outputs) == [("b", 0.75)]


def test_classify_ranks_and_names():
    model = Holder(output_scale=(0.25,), output_zero_point=(-2,), labels=["a", "b", "c"])
    scores = [Tensor(struct.pack("5b", -1, 1, 0, 2, 1), (1, 5), "b")]
    assert Classify(top_k=3)(model, [None], scores) == [(3, 1.0), ("b", 0.75), (4, 0.75)]


def test_threshold_is_strict_and_follows_the_sign_of_the_scale():
    scores = Tensor(struct.pack("6b", -5, 3, 9, 2, -7, 4), (3, 2), "b")
    assert utils.threshold(scores[:, 1], 3, 0.5).tolist() == [2]
    assert utils.threshold(scores, 3.5, 0.5, find_max=True).tolist() == [1, 2]
    assert utils.threshold(scores, -5, -0.5, find_max=True).tolist() == [2]
    assert utils.threshold(scores, 5, 0.5, find_max=True, find_max_axis=0).tolist() == [0]
    assert utils.threshold(scores, 100, 0.5).tolist() == []


def test_number_helpers_take_numbers_and_tensors():
    model = Holder(output_dtype="bf", output_scale=(0.5, 1.0), output_zero_point=(-128, 0))
    assert utils.quantize(model, 1.25) == -125.5 and utils.quantize(model, 1.25, 1) == 1.25
    assert utils.dequantize(model, Tensor(b"\x7f\x81", (2,), "b")).tolist() == [127.5, 0.5]
    assert_close(utils.sigmoid(floats([-30000, 0, 2], 3)).tolist(), [0.0, 0.5, 0.880797])
    assert_close(utils.logit(0.880797), 2.0)


def test_the_default_anchors_can_be_read():
    anchors = BlazeFace().anchors
    assert anchors.shape == (896, 2)
    rows = [anchors[at].tolist() for at in (1, 2, 32, 512 + 6, 895)]
    assert rows == [[x / 32, y / 32] for x, y in ((1, 1), (3, 1), (1, 3), (6, 2), (30, 30))]


def test_a_mediapipe_detector_of_ones_own():
    from ml.postprocessing.mediapipe import mediapipe_detection_postprocess as Mediapipe

    model = Holder(input_shape=((1, 40, 40, 3),))
    boxes = floats([0] * 6 + [1, -2, 8, 6, 3, 4] + [0] * 12, 1, 4, 6)
    scores, other = floats([-9, 2, -9, -9], 1, 4, 1), floats([9, 8, 7, 6], 1, 4, 1)
    by_grid = Mediapipe(anchor_grid=[(2, 1)])
    by_index = Mediapipe(0.6, Mediapipe(anchor_grid=[(2, 1)]).anchors, scores=[2], cords=[1])
    for detector, outputs in ((by_grid, [boxes, scores]), (by_index, [other, boxes, scores])):
        ((box, score, points),) = detector(model, [None], outputs)
        assert_close([box, score, points.tolist()], [[27, 5, 8, 6], 0.880797, [[33.0, 14.0]]])
        with raises(ValueError, "4 + 2 * points"):
            detector(model, [None], [other, scores])
    with raises(ValueError, "anchor_grid"):
        Mediapipe()
