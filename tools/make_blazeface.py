"""Make the bundled face detector and photo, from the wheels that publish their originals.

    python tools/make_blazeface.py [--wheels DIR] [--output DIR]

models/README.md describes the result, and the environment that gives the same bytes.
"""

import argparse
import hashlib
import io
import random
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from PIL import Image, ImageEnhance, ImageOps

MEDIAPIPE = "mediapipe==0.10.21"
SCIKIT_IMAGE = "scikit-image==0.25.2"
WHEEL_DIGESTS = {
    MEDIAPIPE: "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3",
    SCIKIT_IMAGE: "24cc986e1f4187a12aa319f777b36008764e856e5013666a4a83f8df083c2641",
}
FLOAT_MODEL = "mediapipe/modules/face_detection/face_detection_short_range.tflite"
PORTRAIT = "astronaut.png"
PORTRAIT_FACE = (224, 122, 96)  # centre x, centre y and width, in pixels
SCENES = ("coffee.png", "rocket.jpg", "chelsea.png", "camera.png")
DESCRIPTION = "MediaPipe BlazeFace, short range (Apache-2.0). Modified by mlcam: int8, 0..1 input."

SIDE = 128
CROPS = 160
# Background logits reach -30,000. A measured range would leave no step between that and a
# face, and every face would score 0.50. So the outputs get the ranges that a decoder uses.
BOX_RANGE = (-64.0, 160.0)
LOGIT_RANGE = (-8.0, 8.0)

Op = schema.BuiltinOperator
CONVOLUTIONS = (Op.CONV_2D, Op.DEPTHWISE_CONV_2D)
# These copy bytes, so their inputs and their output must agree on what a byte means.
COPIES = (Op.PAD, Op.MAX_POOL_2D, Op.RESHAPE, Op.CONCATENATION)
# The first version of each operator that takes int8. RESHAPE always did.
INT8_VERSIONS = {
    Op.CONV_2D: 3,
    Op.DEPTHWISE_CONV_2D: 3,
    Op.ADD: 2,
    Op.PAD: 2,
    Op.MAX_POOL_2D: 2,
    Op.RESHAPE: 1,
    Op.CONCATENATION: 2,
}
TYPES = {
    schema.TensorType.FLOAT32: np.dtype("<f4"),
    schema.TensorType.FLOAT16: np.dtype("<f2"),
    schema.TensorType.INT32: np.dtype("<i4"),
    schema.TensorType.INT8: np.dtype("i1"),
}

Range = tuple[float, float]


class Network:
    """A .tflite file, open for editing. Tensors are named by their index."""

    def __init__(self, data: bytes) -> None:
        self.model = schema.ModelT.InitFromPackedBuf(data, 0)
        self.graph = self.model.subgraphs[0]

    def kind(self, operator: Any) -> int:
        """The operator's builtin code."""
        return self.model.operatorCodes[operator.opcodeIndex].deprecatedBuiltinCode

    def operators(self, *kinds: int) -> list[Any]:
        """The operators of these kinds, in running order."""
        return [each for each in self.graph.operators if self.kind(each) in kinds]

    def read(self, index: int) -> np.ndarray:
        """A constant's values, in double precision."""
        tensor = self.graph.tensors[index]
        data = bytes(self.model.buffers[tensor.buffer].data)
        return np.frombuffer(data, TYPES[tensor.type]).reshape(tensor.shape).astype(np.float64)

    def write(self, index: int, values: np.ndarray, kind: int = schema.TensorType.FLOAT32) -> None:
        """Make a tensor a constant of this type."""
        tensor = self.graph.tensors[index]
        tensor.type, tensor.buffer = kind, len(self.model.buffers)
        self.model.buffers.append(AlignedBuffer(values.astype(TYPES[kind]).tobytes()))

    def set_scale(self, index: int, scales: Any, zero_point: int = 0, axis: int = 0) -> None:
        """Give a tensor one scale, or one for each position along `axis`."""
        quantization = self.graph.tensors[index].quantization = schema.QuantizationParametersT()
        quantization.scale = np.atleast_1d(scales).astype(np.float32)
        quantization.zeroPoint = np.full(len(quantization.scale), zero_point, np.int64)
        quantization.quantizedDimension = axis

    def prune(self) -> None:
        """Drop the tensors, buffers and operator codes that nothing uses, and the metadata."""
        model, graph = self.model, self.graph
        used = sorted({i for each in graph.operators for i in [*each.inputs, *each.outputs]})
        codes = sorted({each.opcodeIndex for each in graph.operators})
        for user in [graph, *graph.operators]:
            user.inputs = [used.index(i) for i in user.inputs]
            user.outputs = [used.index(i) for i in user.outputs]
        for operator in graph.operators:
            operator.opcodeIndex = codes.index(operator.opcodeIndex)
        model.operatorCodes = [model.operatorCodes[i] for i in codes]
        graph.tensors = [graph.tensors[i] for i in used]

        buffers = [schema.BufferT()]
        for tensor in graph.tensors:
            data = model.buffers[tensor.buffer].data
            tensor.buffer = 0 if data is None else len(buffers)
            if data is not None:
                buffers.append(AlignedBuffer(bytes(data)))
        model.buffers, model.metadata, model.metadataBuffer = buffers, None, None

    def pack(self) -> bytes:
        """The file's bytes."""
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


class AlignedBuffer(schema.BufferT):
    """A buffer on the 16-byte boundary that the schema asks for and its Python classes ignore."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.data = np.frombuffer(data, np.uint8)

    def Pack(self, builder: flatbuffers.Builder) -> int:
        """Pad, then write the buffer."""
        builder.Prep(16, len(self.data))
        return super().Pack(builder)


def fetch(requirement: str, folder: Path) -> zipfile.ZipFile:
    """Open a wheel in `folder`, downloading it if need be. It is only read, never installed."""
    pattern = requirement.replace("-", "_").replace("==", "-") + "-*.whl"
    if not any(folder.glob(pattern)):
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        command += ["--only-binary=:all:", "--python-version=3.11"]
        command += ["--platform=manylinux_2_28_x86_64", "--platform=manylinux2014_x86_64"]
        if subprocess.run([*command, "--dest", str(folder), requirement]).returncode:
            sys.exit(f"pip could not download {requirement}; put its wheel in a --wheels folder")
    path = min(folder.glob(pattern))
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != WHEEL_DIGESTS[requirement]:
        sys.exit(f"{path} has the wrong SHA-256; delete it and run this again")
    return zipfile.ZipFile(io.BytesIO(data))


def open_photo(wheel: zipfile.ZipFile, name: str) -> Image.Image:
    """One of scikit-image's sample photos."""
    return Image.open(wheel.open(f"skimage/data/{name}")).convert("RGB")


def fold_float16(network: Network) -> None:
    """Replace each DEQUANTIZE of float16 weights by its result."""
    for operator in network.operators(Op.DEQUANTIZE):
        network.write(operator.outputs[0], network.read(operator.inputs[0]))
        network.graph.operators.remove(operator)


def fuse_relus(network: Network) -> None:
    """Move each RELU into the operator before it, whose output nothing else reads."""
    writers = {each.outputs[0]: each for each in network.graph.operators}
    for relu in network.operators(Op.RELU):
        writer = writers[relu.inputs[0]]
        writer.builtinOptions.fusedActivationFunction = schema.ActivationFunctionType.RELU
        writer.outputs = relu.outputs
        network.graph.operators.remove(relu)


def fold_input_range(network: Network) -> None:
    """Take 0..1 in place of -1..1, since w(2x - 1) + b = 2wx + (b - w).

    That is exact but for the padding, whose zeros meant grey and now mean black. The network
    sees a black border of one or two pixels, as it does on a letterboxed picture.
    """
    _, weights, bias = network.operators(Op.CONV_2D)[0].inputs
    network.write(bias, network.read(bias) - network.read(weights).sum(axis=(1, 2, 3)))
    network.write(weights, 2 * network.read(weights))


def calibration_crops(portrait: Image.Image, scenes: list[Image.Image]) -> Iterator[np.ndarray]:
    """Inputs in varied framing and light. Three in four show the portrait's face."""
    uniform = random.Random(0).uniform
    for n in range(CROPS):
        if n % 4:
            photo, (x, y, face) = portrait, PORTRAIT_FACE
            side = face * uniform(1.2, 5)
            x, y = (centre + (side - face) * uniform(-0.5, 0.5) for centre in (x, y))
        else:
            photo = scenes[n // 4 % len(scenes)]
            side = min(photo.size) * uniform(0.4, 1)
            x, y = (uniform(side / 2, length - side / 2) for length in photo.size)
        crop = photo.rotate(uniform(-20, 20), Image.Resampling.BILINEAR, center=(x, y))
        crop = crop.crop((x - side / 2, y - side / 2, x + side / 2, y + side / 2))
        crop = crop.resize((SIDE, SIDE), Image.Resampling.BILINEAR)
        if uniform(0, 1) < 0.5:
            crop = ImageOps.mirror(crop)
        for quality in (ImageEnhance.Color, ImageEnhance.Contrast, ImageEnhance.Brightness):
            crop = quality(crop).enhance(uniform(0.6, 1.3))
        yield np.asarray(crop, np.float32)[np.newaxis] / 255


def measure_ranges(network: Network, crops: list[np.ndarray]) -> dict[int, Range]:
    """Each computed tensor's range: wide enough for nine crops in ten."""
    interpreter = Interpreter(
        model_content=network.pack(),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    extremes: dict[int, list[Range]] = {each.outputs[0]: [] for each in network.graph.operators}
    for crop in crops:
        interpreter.set_tensor(network.graph.inputs[0], crop)
        interpreter.invoke()
        for index, seen in extremes.items():
            values = interpreter.get_tensor(index)
            seen.append((values.min(), values.max()))
    return {
        index: (np.percentile(np.array(seen)[:, 0], 10), np.percentile(np.array(seen)[:, 1], 90))
        for index, seen in extremes.items()
    }


def share_ranges(network: Network, ranges: dict[int, Range]) -> None:
    """Fix the ranges of the input and outputs, and carry ranges across operators that copy."""
    ranges[network.graph.inputs[0]] = (0.0, 1.0)
    ranges.update(zip(network.graph.outputs, (BOX_RANGE, LOGIT_RANGE)))
    for operator in network.operators(Op.PAD, Op.MAX_POOL_2D):
        ranges[operator.outputs[0]] = ranges[operator.inputs[0]]
    for operator in reversed(network.operators(Op.RESHAPE, Op.CONCATENATION)):
        ranges.update(dict.fromkeys(operator.inputs, ranges[operator.outputs[0]]))


def quantize(network: Network, ranges: dict[int, Range]) -> None:
    """Make activations int8, weights int8 with a scale per channel, and biases int32."""
    for index, (low, high) in ranges.items():
        low, high = min(low, 0.0), max(high, 0.0)
        scale = (high - low) / 255
        network.graph.tensors[index].type = schema.TensorType.INT8
        network.set_scale(index, scale, round(-128 - low / scale))

    for operator in network.operators(*CONVOLUTIONS):
        source, weights, bias = operator.inputs
        axis = 0 if network.kind(operator) == Op.CONV_2D else 3
        values = network.read(weights)
        peaks = np.abs(values).max(axis=tuple({0, 1, 2, 3} - {axis}), keepdims=True)
        scales = np.maximum(peaks, 1e-4) / 127  # a dead channel's bias must still fit 32 bits
        network.write(weights, np.rint(values / scales), schema.TensorType.INT8)
        network.set_scale(weights, scales.ravel(), axis=axis)
        scales = scales.ravel() * network.graph.tensors[source].quantization.scale
        network.write(bias, np.rint(network.read(bias) / scales), schema.TensorType.INT32)
        network.set_scale(bias, scales)

    for code in network.model.operatorCodes:
        code.builtinCode = code.deprecatedBuiltinCode
        code.version = INT8_VERSIONS[code.builtinCode]


def convert(float_model: bytes, crops: list[np.ndarray]) -> bytes:
    """The int8 model."""
    network = Network(float_model)
    fold_float16(network)
    fuse_relus(network)
    fold_input_range(network)
    network.prune()
    ranges = measure_ranges(network, crops)
    share_ranges(network, ranges)
    quantize(network, ranges)
    network.prune()
    network.model.description = DESCRIPTION
    return network.pack()


def main() -> None:
    """Write the model and the photo, and print their digests."""
    parser = argparse.ArgumentParser(description="Make the bundled face detector and photo.")
    parser.add_argument("--wheels", type=Path, help="a folder that keeps the downloads")
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "models")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.wheels or Path(scratch)
        float_model = fetch(MEDIAPIPE, folder).read(FLOAT_MODEL)
        photos = fetch(SCIKIT_IMAGE, folder)
    portrait = open_photo(photos, PORTRAIT)
    crops = list(calibration_crops(portrait, [open_photo(photos, name) for name in SCENES]))
    jpeg = io.BytesIO()
    portrait.save(jpeg, "JPEG", quality=92, subsampling=0, optimize=True)

    args.output.mkdir(parents=True, exist_ok=True)
    for name, data in (
        ("blazeface_front_128.tflite", convert(float_model, crops)),
        ("astronaut.jpg", jpeg.getvalue()),
    ):
        (args.output / name).write_bytes(data)
        print(f"{hashlib.sha256(data).hexdigest()}  {name} ({len(data):,} bytes)")


if __name__ == "__main__":
    main()
