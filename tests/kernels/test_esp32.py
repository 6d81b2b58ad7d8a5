"""What is special about Xtensa: its build, and the package on its MicroPython, under QEMU."""

import ast
import functools
import io
import struct

import numpy as np
import pytest
from PIL import Image

import build_blobs
import ml
from host_sim.paths import MODELS
from ml.postprocessing.mediapipe import BlazeFace
from mlcam.bench import on_qemu
from mlcam.bench.cpu import Cpu
from support import engines
from support.cpus import need_cpu
from support.machines import ESP32S, run
from support.random_graphs import lone_operator

MODEL = MODELS / "blazeface_front_128.tflite"
FIND_FACES = """
import ml
from ml.postprocessing.mediapipe import BlazeFace
frame = ml.Frame.load("/rom/photo.ppm")
for stream in False, True:
    model = ml.Model("/sdcard/face.tflite", postprocess=BlazeFace(), stream=stream)
    faces = model.predict([frame])
    print([model.ram, [[list(box), score] for box, score, _ in faces]])
"""


@pytest.mark.parametrize("machine", ESP32S)
def test_blazeface_finds_the_same_face_as_on_the_pc(machine):
    photo, file = Image.open(MODELS / "astronaut.jpg").resize((240, 240)), io.BytesIO()
    photo.save(file, "ppm")
    printed = run(
        machine, FIND_FACES, rom={"photo.ppm": file.getvalue()}, sdcard={"face.tflite": MODEL}
    )
    for stream, line in zip((False, True), printed.splitlines(), strict=True):
        model = ml.Model(str(MODEL), postprocess=BlazeFace(), engine="mlcam", stream=stream)
        ((box, score, _),) = model.predict([photo])
        assert ast.literal_eval(line) == [model.ram, [[list(box), pytest.approx(score, rel=1e-5)]]]


USE = """
frame = ml.Frame(bytearray(8 * 8), 8, 8, "GRAYSCALE")
for _ in range(2):
    ml.Model("/rom/face.tflite", postprocess=BlazeFace()).predict([frame])
"""


@pytest.mark.parametrize("machine, build", [("esp32", "mac16"), ("esp32s2", "xtensa")])
@pytest.mark.slow
def test_import_takes_all_the_executable_ram_that_a_detector_needs(machine, build):
    script = """
import esp32, sys, ml
esp32.leave_executable(0)
from ml.postprocessing.mediapipe import BlazeFace
print(*sorted(name[len("ml.blobs.") :] for name in sys.modules if "int8_" in name))
"""
    printed = run(machine, script + USE, rom={"face.tflite": MODEL})
    assert (
        printed
        == " ".join(sorted(f"int8{part}_{build}" for part in ("", "_rare", "_usual"))) + "\n"
    )


@pytest.mark.slow
def test_lack_of_executable_ram_is_named_when_a_model_needs_it():
    script = """
import esp32
esp32.leave_executable(12000)
import ml
from ml.postprocessing.mediapipe import BlazeFace
print("imported")
"""
    message = "imported\n(.*\n)+ValueError: not enough executable RAM for ml.blobs.\\w+: .* reset"
    with pytest.raises(AssertionError, match=message):
        run("esp32", script + USE, rom={"face.tflite": MODEL})


@pytest.mark.slow
def test_mac16_is_exact_when_qemu_takes_one_instruction_at_a_time(monkeypatch):
    """QEMU keeps two copies of the multiplier's registers, which can differ inside a block."""
    need_cpu("esp32")
    stepping = functools.partial(on_qemu.Machine, options=("-singlestep",))
    monkeypatch.setattr(on_qemu, "Machine", stepping)
    for seed in range(6):
        for method in "conv", "depthwise":
            data = lone_operator(method, seed)
            inputs = engines.random_inputs(data)
            ours = engines.run(engines.load(data, native=Cpu("esp32")), inputs)
            assert ours == engines.reference(data, inputs)


@pytest.fixture
def compiled(tmp_path):
    need_cpu("esp32s2")

    def code(source, target="xtensa"):
        (tmp_path / "trial.c").write_text("#include <stdint.h>\n" + source)
        sources = [build_blobs.SHARED / "entry.c", tmp_path / "trial.c"]
        return build_blobs.machine_code(build_blobs.Blob("trial", target, sources))

    return code


def test_tables_and_functions_are_found_wherever_the_blob_lies(compiled):
    code = compiled("""
        static const int32_t far[9000] = {[7] = 1007, [8999] = 52};
        static int32_t twice(int32_t x) { return 2 * x; }
        int32_t trial_entry(int32_t *block) {
            int32_t (*volatile function)(int32_t) = twice;
            return function(far[block[1]]) + far[block[2]];
        }
    """)
    cpu = Cpu("esp32s2")
    for _ in range(2):
        assert cpu.function(code)(bytearray(struct.pack("<3i", 0, 7, 8999))) == 2066


def test_table_of_bytes_is_refused(compiled):
    with pytest.raises(build_blobs.BuildError, match="narrower than a word"):
        compiled("const int8_t t[] = {3, 1, 4}; int32_t trial_entry(int *i) { return t[*i]; }")


def test_a_barrier_follows_stores_that_may_reach_psram(compiled):
    memw = bytes.fromhex("c02000")
    on_stack = "int32_t trial_entry(int *i) { volatile int own = *i; return own; }"
    two_runs = "int32_t trial_entry(volatile int *i) { i[0] = i[1]; i[2] = i[3]; return i[4]; }"
    assert [compiled(source).count(memw) for source in (on_stack, two_runs)] == [0, 2]


def test_floats_need_no_library_where_there_is_an_fpu(compiled):
    source = """int32_t trial_entry(float *x) {
        for (float *end = ++x + 200; x < end; x += 4) x[0] = x[0] * x[1] - (x[2] + x[3]);
        return 0;
    }"""
    cases = np.random.default_rng(8).normal(size=(50, 4)).astype("f")
    block = np.float32([0, *cases.flat])
    Cpu("esp32").function(compiled(source, "mac16"))(block)
    a, b, c, d = cases.T
    np.testing.assert_array_equal(block[1::4], a * b - (c + d))
