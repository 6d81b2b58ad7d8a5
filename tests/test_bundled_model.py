"""The bundled model and photo, checked on tflite-micro with none of our own code."""

from collections import Counter

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image, ImageOps

from support import ROOT, corpus
from support.graphs import unpack

runtime = pytest.importorskip("tflite_micro").runtime

MODEL = (ROOT / "models" / "blazeface_front_128.tflite").read_bytes()
PHOTO = Image.open(ROOT / "models" / "astronaut.jpg")
# Centre, eyes, nose and mouth in the photo's pixels, from Google's float model.
FACE = (226.5, 129.3)
FEATURES = [(203.8, 102.9), (249.1, 109.5), (222.9, 126.2), (220.3, 147.0)]
ANCHORS = [
    (x + stride / 2, y + stride / 2)
    for stride, count in ((8, 2), (16, 6))
    for y in range(0, 128, stride)
    for x in range(0, 128, stride)
    for _ in range(count)
]


def as_input(picture):
    pixels = np.asarray(picture.convert("RGB").resize((128, 128), Image.Resampling.BILINEAR))
    return (pixels[np.newaxis] ^ 0x80).view(np.int8)


def run(values):
    interpreter = runtime.Interpreter.from_bytes(MODEL, arena_size=600_000)
    interpreter.set_input(values, 0)
    interpreter.invoke()
    return [interpreter.get_output(i) for i in range(2)]


def detect(picture):
    """(score, centre, size, keypoints) in a square picture's pixels, best first, unmerged."""
    graph = unpack(MODEL).subgraphs[0]
    scales = [graph.tensors[i].quantization for i in graph.outputs]
    rows, logits = (
        (raw[0].astype(float) - q.zeroPoint[0]) * q.scale[0]
        for raw, q in zip(run(as_input(picture)), scales)
    )
    zoom = picture.width / 128
    faces = []
    for row, score, anchor in zip(rows.reshape(-1, 8, 2), 1 / (1 + np.exp(-logits)), ANCHORS):
        if score[0] > 0.5:
            points = (row + anchor) * zoom
            faces.append((score[0], points[0], row[1] * zoom, points[2:]))
    return sorted(faces, key=lambda face: -face[0])


def test_input_and_outputs():
    graph = unpack(MODEL).subgraphs[0]
    source, boxes, scores = (graph.tensors[i] for i in [*graph.inputs, *graph.outputs])
    assert list(source.shape) == [1, 128, 128, 3]
    assert list(boxes.shape) == [1, 896, 16]
    assert list(scores.shape) == [1, 896, 1]
    assert {source.type, boxes.type, scores.type} == {schema.TensorType.INT8}
    assert list(source.quantization.scale) == [np.float32(1 / 255)]
    assert list(source.quantization.zeroPoint) == [-128]


def test_relus_are_fused_and_no_float_is_left():
    model = unpack(MODEL)
    graph = model.subgraphs[0]
    kinds = Counter(model.operatorCodes[each.opcodeIndex].builtinCode for each in graph.operators)
    assert kinds.total() == 73 and schema.BuiltinOperator.RELU not in kinds
    fused = [getattr(op.builtinOptions, "fusedActivationFunction", 0) for op in graph.operators]
    assert fused.count(schema.ActivationFunctionType.RELU) == 17
    types = {tensor.type for tensor in graph.tensors}
    assert types == {schema.TensorType.INT8, schema.TensorType.INT32}


def test_weights_are_aligned_for_running_in_place():
    start = np.frombuffer(MODEL, np.uint8).ctypes.data
    model = schema.Model.GetRootAs(MODEL)
    buffers = [model.Buffers(i).DataAsNumpy() for i in range(1, model.BuffersLength())]
    assert {(data.ctypes.data - start) % 16 for data in buffers} == {0}


def test_finds_the_face_and_nothing_else():
    assert PHOTO.size == (512, 512)
    faces = detect(PHOTO)
    score, centre, size, points = faces[0]
    assert score == pytest.approx(0.92, abs=0.03)
    assert centre == pytest.approx(FACE, abs=4)
    assert size == pytest.approx((95, 95), abs=6)
    assert points[:4] == pytest.approx(np.array(FEATURES), abs=4)
    assert all(other == pytest.approx(FACE, abs=15) for _, other, _, _ in faces)


def test_finds_the_face_in_a_windowed_rgb565_frame():
    window = ImageOps.fit(PHOTO, (320, 240)).crop((40, 0, 280, 240))
    frame = Image.fromarray(np.asarray(window) & np.array([0xF8, 0xFC, 0xF8], np.uint8))
    score, centre, _, _ = detect(frame)[0]
    assert score > 0.85
    assert centre == pytest.approx(np.array(FACE) * 320 / 512 - 40, abs=4)


def test_scores_a_dark_photo_as_the_float_model_does():
    # A wrong input range still finds well-lit faces, but here it would score 0.32.
    score, *_ = detect(PHOTO.point(lambda value: value // 8))[0]
    assert score == pytest.approx(0.79, abs=0.05)


@pytest.mark.parametrize(
    "picture",
    [
        PHOTO.crop((320, 0, 512, 192)),
        PHOTO.crop((0, 256, 256, 512)),
        Image.new("RGB", (128, 128), "black"),
        Image.new("RGB", (128, 128), "white"),
    ],
    ids=["shuttle", "suit", "black", "white"],
)
def test_no_face_where_there_is_none(picture):
    assert detect(picture) == []


def test_finds_faces_that_calibration_never_saw():
    photo = Image.open(corpus("photos/faces.bmp"))
    faces = detect(ImageOps.fit(photo, (min(photo.size),) * 2))
    # Where OpenMV's own BlazeFace puts them.
    for expected in [(100, 38), (181, 173), (190, 22), (22, 115)]:
        assert any(centre == pytest.approx(expected, abs=5) for _, centre, _, _ in faces)


def test_litert_reference_kernels_give_the_same_bytes():
    litert = Interpreter(
        model_content=MODEL, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    litert.allocate_tensors()
    noise = np.random.default_rng(1).integers(-128, 128, (1, 128, 128, 3), np.int8)
    for values in (as_input(PHOTO), noise):
        litert.set_tensor(litert.get_input_details()[0]["index"], values)
        litert.invoke()
        for output, expected in zip(litert.get_output_details(), run(values), strict=True):
            np.testing.assert_array_equal(litert.get_tensor(output["index"]), expected)
