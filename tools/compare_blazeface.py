"""Measure how closely the bundled face detector follows Google's float original.

    python tools/compare_blazeface.py [--wheels DIR] [--model FILE] PHOTO...

Both see the same seeded square crops, and the float model's best face is taken as the truth.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image, ImageEnhance

from make_blazeface import FLOAT_MODEL, MEDIAPIPE, MODEL, MODELS, SIDE, fetch

CROPS = 200
THRESHOLD = 0.6
ANCHORS = np.array(
    [
        (x + stride / 2, y + stride / 2)
        for stride, count in ((8, 2), (16, 6))
        for y in range(0, SIDE, stride)
        for x in range(0, SIDE, stride)
        for _ in range(count)
    ]
)

# For each anchor: a row of centre, size and six keypoints, in input pixels; and a score.
Faces = tuple[np.ndarray, np.ndarray]


class Detector:
    """A two-output BlazeFace, float or int8, on LiteRT's reference kernels."""

    def __init__(self, model: bytes) -> None:
        self.interpreter = Interpreter(
            model_content=model, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        self.interpreter.allocate_tensors()

    def __call__(self, pixels: np.ndarray) -> Faces:
        """Run on (128, 128, 3) uint8 pixels."""
        (source,) = self.interpreter.get_input_details()
        values = pixels - 128.0 if source["dtype"] == np.int8 else pixels / 127.5 - 1
        self.interpreter.set_tensor(source["index"], values[np.newaxis].astype(source["dtype"]))
        self.interpreter.invoke()
        outputs = []
        for output in self.interpreter.get_output_details():
            scale, zero_point = output["quantization"]
            raw = self.interpreter.get_tensor(output["index"])[0].astype(np.float64)
            outputs.append((raw - zero_point) * (scale or 1))
        rows, logits = outputs
        rows[:, :2] += ANCHORS
        rows[:, 4:] += np.tile(ANCHORS, 6)
        return rows, (1 + np.tanh(logits[:, 0] / 2)) / 2  # a sigmoid that cannot overflow


def crops_of(photo: Image.Image) -> Iterator[np.ndarray]:
    """Squares of varied size, place and brightness."""
    uniform = random.Random(1).uniform
    for _ in range(CROPS):
        side = min(photo.size) * uniform(0.5, 1)
        x, y = (uniform(0, length - side) for length in photo.size)
        crop = photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR, (x, y, x + side, y + side))
        yield np.asarray(ImageEnhance.Brightness(crop).enhance(uniform(0.5, 1.25)))


def through_rgb565(pixels: np.ndarray) -> np.ndarray:
    """The pixels as a camera's frame keeps them."""
    bits = np.array([5, 6, 5], np.uint8)
    kept = pixels >> (8 - bits)
    return kept << (8 - bits) | kept >> (2 * bits - 8)


def overlaps(rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    """The intersection over union of each of the boxes with one."""
    start = np.maximum(rows[:, :2] - rows[:, 2:4] / 2, row[:2] - row[2:4] / 2)
    end = np.minimum(rows[:, :2] + rows[:, 2:4] / 2, row[:2] + row[2:4] / 2)
    shared = np.maximum(end - start, 0).prod(axis=1)
    return shared / (np.abs(rows[:, 2:4].prod(axis=1)) + row[2:4].prod() - shared)


def summarize(truths: list[Faces], results: list[Faces]) -> str:
    """One line on how the results differ from the truths."""
    matches, false_hits = [], 0
    for (true_rows, true_scores), (rows, scores) in zip(truths, results):
        if true_scores.max() < THRESHOLD:
            false_hits += scores.max() >= THRESHOLD
            continue
        face = true_rows[true_scores.argmax()]
        overlap = overlaps(rows, face)
        best = (scores * (overlap > 0.3)).argmax()
        found = scores[best] >= THRESHOLD and overlap[best] > 0.3
        score_error = abs(scores[best] - true_scores.max())
        point_error = np.hypot(*(rows[best, 4:] - face[4:]).reshape(6, 2).T).mean()
        matches.append((found, overlap[best], score_error, point_error))

    line = f"false hits {false_hits}/{len(truths) - len(matches)}"
    if not matches:
        return line
    found, overlap, score_error, point_error = np.array(matches).T
    return (
        f"{line}, found {found.sum():.0f}/{len(found)}, IoU {overlap.mean():.3f}, "
        f"score error {score_error.mean():.3f}, keypoint error {point_error.mean():.2f} px"
    )


def main() -> None:
    """Print a line for each photo and pixel format."""
    parser = argparse.ArgumentParser(description="Compare the bundled model with its original.")
    parser.add_argument("photos", type=Path, nargs="+", metavar="PHOTO")
    parser.add_argument("--wheels", type=Path, help="a folder that keeps the downloads")
    parser.add_argument("--model", type=Path, default=MODELS / MODEL)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        original = Detector(fetch(MEDIAPIPE, args.wheels or Path(scratch)).read(FLOAT_MODEL))
    quantized = Detector(args.model.read_bytes())
    for path in args.photos:
        crops = list(crops_of(Image.open(path).convert("RGB")))
        truths = [original(crop) for crop in crops]
        for name, inputs in (("RGB888", crops), ("RGB565", map(through_rgb565, crops))):
            print(f"{path.name} {name}: {summarize(truths, [quantized(x) for x in inputs])}")


if __name__ == "__main__":
    main()
