"""TFLite_Detection_PostProcess, with which an SSD ends."""

from ml import exact
from ml._platform import const
from ml.planner.checks import require, shaped, typed
from ml.planner.kinds.detection import DETECT
from ml.planner.lowering import Lowering
from ml.planner.steps import Step
from ml.tflite import FLOAT32, flexbuffer

_USUAL_PER_CLASS = const(100)
_MAX_SEARCH_BITS = const(32)


def tflite_detection_postprocess(lowering: Lowering) -> None:
    tensors = codes, predictions, anchors, boxes, classes, scores, found = lowering.operands(
        3, outputs=4
    )
    typed(FLOAT32, *tensors)
    options = flexbuffer.numbers(lowering.graph.source, *lowering.operator.custom_options)

    def whole(key: bytes, default: int = 0) -> int:
        return exact.floor(options.get(key, (default, 0)))

    def bits(key: bytes) -> int:
        require(key in options, "its options lack " + key.decode())
        return exact.to_bits(options[key])

    class_count, most = whole(b"num_classes"), whole(b"max_detections")
    listed, per_class = whole(b"max_classes_per_detection"), 0
    require(min(class_count, most, listed) > 0, "its counts must be above 0")
    if whole(b"use_regular_nms"):
        per_class = whole(b"detections_per_class", _USUAL_PER_CLASS)
        require(per_class > 0 and listed == 1, "its regular NMS must give one class for each box")

    count = anchors.size // 4
    fits = anchors.shape == (count, 4) and len(codes.shape) == len(predictions.shape) == 3
    fits = fits and codes.shape[:2] == predictions.shape[:2] == (1, count)
    fits = fits and codes.shape[2] >= 4 and predictions.shape[2] >= class_count
    require(fits, "its boxes, scores and anchors do not suit each other")
    tries = count * (class_count if per_class else 1)
    require(not tries * (count + most) >> _MAX_SEARCH_BITS, "it has too many anchors")
    room = 1, most * listed
    for y, shape in ((boxes, room + (4,)), (classes, room), (scores, room), (found, (1,))):
        shaped(y, shape)
    step = Step(
        DETECT,
        codes=lowering.read(codes),
        predictions=lowering.read(predictions),
        anchors=lowering.read(anchors),
        boxes=lowering.write(boxes),
        classes=lowering.write(classes),
        scores=lowering.write(scores),
        found=lowering.write(found),
        scratch=4 * count,
        count=count,
        code_size=codes.shape[2],
        score_size=predictions.shape[2],
        class_count=class_count,
        most=most,
        most_per_class=per_class,
        listed=listed,
        least_score=bits(b"nms_score_threshold"),
        most_overlap=bits(b"nms_iou_threshold"),
        y_scale=bits(b"y_scale"),
        x_scale=bits(b"x_scale"),
        height_scale=bits(b"h_scale"),
        width_scale=bits(b"w_scale"),
    )
    lowering.emit(step, predictions.size + count * most)
