"""Real models: on the PC, on the Unix port and on the emulated Cortex-M7."""

import hashlib
import json

import numpy as np
import pytest
from PIL import Image

from benchmarks.figures import PEER, TARGETS
from host_sim.runtimes import open_runtime
from host_sim.runtimes.seeded import seed, seeded_input
from host_sim.runtimes.tolerance import tolerance_for
from ml.planner import plan, problems
from support import GOLDEN, corpus, engines, machines

RECORDS = {
    name.removesuffix(".tflite"): record
    for file in ("models_openmv.json", "models_public.json")
    for name, record in json.loads((GOLDEN / file).read_text()).items()
}

ON_THE_M7 = """blazeface_front_128 blazeface_int8_unit fomo_face_detection person_detect
    mlperf_ad_int8 mlperf_ic_resnet_int8 mlperf_kws_int8 mlperf_vww_int8""".split()
SUPPORTED = [
    *ON_THE_M7,
    *"""edgeimpulse_mask edgeimpulse_speed_sign face_landmarks_192 force_int_quant
    hand_landmarks_full_224 made_resnet_int8_perchannel_fc micro_speech movenet_singlepose_192
    palm_detection_full_192 pytorch_mobilenet_v2_nchw_int8 tflm_hello_world_int8
    tflm_micro_speech_int8 tflm_person_detect yolo_lc_192 yolov8n_192""".split(),
]
IN_FLOAT = ["mlperf_ic_resnet_float", "mlperf_kws_hybrid", "tflm_hello_world_float"]
RECURRENT = ["tflm_dtln_lstm_int8", "tflm_mnist_lstm_float", "tflm_mnist_lstm_int8"]
UNRECORDED = "blazeface_int8_unit", "made_resnet_int8_perchannel_fc"

# Runs the model on each input file, and prints its raw outputs.
RUN_FILES = """
import sys, ml
model = ml.Model(sys.argv[1], engine="mlcam")
print(model.ram)
def show(model, inputs, outputs):
    for view in outputs:
        data = memoryview(view.buffer)[view.offset : view.offset + view.size * view.itemsize]
        print(data.hex(), end=" ")
for path in sys.argv[2:]:
    with open(path, "rb") as file:
        model.predict([lambda buffer, shape, dtype: file.readinto(buffer)], callback=show)
    print()
"""


def model_bytes(name):
    return corpus(f"models/{name}.tflite").read_bytes()


def input_of(data):
    graph = engines.read(data)
    return graph.tensors[graph.inputs[0]]


def photo_for(tensor, photo):
    """A photo as the tensor. One that takes no image gets the photo's bytes all the same."""
    picture = Image.open(corpus(f"photos/{photo}.bmp")).convert("RGB")
    if tensor.shape[-1] == 3:
        pixels = np.asarray(picture.resize(tensor.shape[2:0:-1]))
    elif tensor.shape[1:2] == (3,):
        pixels = np.asarray(picture.resize(tensor.shape[:1:-1])).transpose(2, 0, 1)
    else:
        width = tensor.shape[2] if len(tensor.shape) == 4 else 1
        pixels = np.asarray(picture.convert("L").resize((width, tensor.size // width)))
    values = {"f": pixels / 255, "B": pixels, "b": pixels.astype(int) - 128}[tensor.dtype]
    return np.ascontiguousarray(values, tensor.dtype).reshape(tensor.shape)


def assert_as_recorded(name, call, outputs):
    key = ("first", "second")[call] + "_call_raw_sha256"
    digests = [hashlib.sha256(output).hexdigest() for output in outputs]
    assert digests == [record[key] for record in RECORDS[name]["seeded_run"]]


def test_the_engine_takes_these_models_and_names_an_operator_for_each_other():
    for path in corpus("models").glob("*.tflite"):
        found = problems(engines.read(path.read_bytes()))
        assert (not found) == (path.stem in SUPPORTED + IN_FLOAT + RECURRENT), (path.stem, found)
        assert all(problem.operator is not None for problem in found)


@pytest.mark.parametrize("name", SUPPORTED)
def test_ram_against_the_firmwares(name):
    peer = PEER.get(name, PEER["mlperf_ic_resnet_int8"])  # the same network as the one it lacks
    ram = plan(engines.read(model_bytes(name))).ram
    if peer["macs"] > 1_000_000:
        assert ram <= TARGETS.get(name, (1, 1))[1] * peer["ram"]
    else:
        assert ram < 16_384


@pytest.mark.parametrize("name", sorted(set(SUPPORTED) - set(UNRECORDED)))
@pytest.mark.slow
def test_streaming_on_the_pc_gives_the_recorded_bytes(name):
    data = model_bytes(name)
    tensor, engine = input_of(data), engines.load(data, stream=True)
    noise = seeded_input(seed(0), tensor.shape, tensor.dtype)
    assert_as_recorded(name, 0, engines.run(engine, [noise]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "machine, name", [("unix", name) for name in SUPPORTED] + [("m7", name) for name in ON_THE_M7]
)
def test_micropython_gives_the_recorded_bytes_and_tflite_micros_on_photos(machine, name):
    data = model_bytes(name)
    tensor = input_of(data)
    inputs = [seeded_input(seed(0, call), tensor.shape, tensor.dtype) for call in (0, 1)]
    inputs += [photo_for(tensor, photo) for photo in ("faces", "person", "hand")]
    files = {f"{number}.raw": values.tobytes() for number, values in enumerate(inputs)}
    paths = [f"/sdcard/{file}" for file in files]
    printed = machines.run(
        machine, RUN_FILES, "/rom/m.tflite", *paths, rom={"m.tflite": data}, sdcard=files
    )
    ram, *lines = printed.splitlines()
    assert int(ram) == plan(engines.read(data)).ram
    assert len(lines) == len(inputs)
    for call, (line, values) in enumerate(zip(lines, inputs)):
        outputs = [bytes.fromhex(word) for word in line.split()]
        if call < 2 and name not in UNRECORDED:
            assert_as_recorded(name, call, outputs)
        else:
            assert outputs == engines.reference(data, [values])


@pytest.mark.slow
def test_a_model_larger_than_the_heap_is_streamed():
    data = model_bytes("mlperf_vww_int8")
    files = {"m.tflite": data, "0.raw": seeded_input(seed(0), input_of(data).shape, "b").tobytes()}
    paths = [f"/sdcard/{file}" for file in files]
    ram, output = machines.run("m7", RUN_FILES, *paths, sdcard=files, heap=256 * 1024).split()
    assert len(data) > 256 * 1024 > int(ram) == plan(engines.read(data), stream=True).ram
    assert_as_recorded("mlperf_vww_int8", 0, [bytes.fromhex(output)])


FLOAT_FILES = [f"models/{name}" for name in IN_FLOAT]
FLOAT_FILES += [
    f"wild/{name}" for name in ("dense_float16", "small_cnn_float", "tinymaix_mnist_float")
]


@pytest.mark.slow
@pytest.mark.parametrize("machine", ["unix", "m7"])
@pytest.mark.parametrize("name", FLOAT_FILES)
def test_float_models_give_the_pcs_bits_on_micropython_and_litert_agrees(machine, name):
    data = corpus(f"{name}.tflite").read_bytes()
    tensor, engine, litert = input_of(data), engines.load(data), open_runtime(data)
    inputs = [seeded_input(seed(0), tensor.shape, "f"), photo_for(tensor, "person")]
    files = {f"{number}.raw": values.tobytes() for number, values in enumerate(inputs)}
    paths = [f"/sdcard/{file}" for file in files]
    printed = machines.run(
        machine, RUN_FILES, "/rom/m.tflite", *paths, rom={"m.tflite": data}, sdcard=files
    )
    assert litert.name == "litert"
    for line, values in zip(printed.splitlines()[1:], inputs, strict=True):
        output = bytes.fromhex(line)
        assert [output] == engines.run(engine, [values])
        litert.inputs[0][:] = values.tobytes()
        litert.invoke()
        assert tolerance_for(engines.read(data)).holds(
            np.frombuffer(output, "f"), litert.outputs[0]
        )
