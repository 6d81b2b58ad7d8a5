"""`mlcam bench`, and the counter under it."""

import json

import numpy as np
import pytest

import build_blobs
from host_sim.backend import x64
from host_sim.boards import cpus
from host_sim.boards.cpus import CPUS
from mlcam.bench import cpu as emulation
from mlcam.bench import on_qemu
from mlcam.bench.cpu import Cpu
from mlcam.cli import main
from support import machines
from support.cpus import need_cpu
from support.graphs import GraphBuilder, identity

# Three instructions of set-up, one of them wide; 100 turns of a loop of three; and a return.
LOOPS = {
    cpus.CORTEX_M: "6421 0120 bff35f8f  0230 0139 fcd1  7047",
    cpus.RISC_V: "93054006 0545 0100  13052500 fd15 edfd  8280",
    cpus.XTENSA: "364100 32a064 0c12  2b22 0b33 5683ff  1df0",
}
ON_QEMU = [name for name, cpu in CPUS.items() if cpu.emulator == "qemu"]


@pytest.fixture
def model(tmp_path):
    rng, g = np.random.default_rng(5), GraphBuilder()
    x = g.tensor((1, 40, 40, 8), scale=0.02, zero_point=3)
    padded = g.tensor((1, 42, 42, 8), scale=0.02, zero_point=3)
    middle = g.tensor((1, 40, 40, 12), scale=0.3, zero_point=-9)
    y = g.tensor((1, 40, 40, 12), scale=0.5)
    g.operator("PAD", [x, g.constant([[0, 0], [1, 1], [1, 1], [0, 0]])], [padded])
    for name, options, operands, shape in (
        ("CONV_2D", "Conv2DOptions", (padded, middle), (12, 3, 3, 8)),
        ("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions", (middle, y), (1, 1, 1, 12)),
    ):
        weights = g.constant(rng.integers(-127, 128, shape), "int8", scale=0.01)
        scale = 0.01 * g.graph.tensors[operands[0]].quantization.scale[0]
        inputs = [operands[0], weights, g.constant(rng.integers(-99, 99, 12), scale=scale)]
        extra = {"depthMultiplier": 1} if shape[0] == 1 else {}
        g.operator(name, inputs, operands[1:], options, padding=1, strideH=1, strideW=1, **extra)
    path = tmp_path / "model.tflite"
    path.write_bytes(g.build([x], [y]))
    return path


def report(capsys, *arguments):
    assert main(["bench", *map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    "name, compiled", [*((name, True) for name in CPUS), ("m7", False), ("rv32", False)]
)
def test_counts_a_known_loop_exactly(name, compiled, monkeypatch):
    need_cpu(name)
    if not compiled:
        monkeypatch.setattr(x64, "available", lambda: False)
    cpu = Cpu(name)
    call = cpu.function(bytes.fromhex(LOOPS[CPUS[name].family]))
    assert call(bytearray([7, 1, 0, 0])) == 100
    assert cpu.instructions == cpu.by_label[0x107] == 304


def test_each_layer_has_its_share(model, capsys):
    result = report(capsys, model)
    pad, conv, depthwise = result["layers"]
    assert (pad["operator"], pad["instructions"]) == ("PAD", 0)
    assert (conv["macs"], depthwise["macs"]) == (19200 * 72, 19200)
    assert conv["instructions"] > conv["macs"] / 2 > depthwise["instructions"] > 19200
    unowned = result["instructions"] - conv["instructions"] - depthwise["instructions"]
    assert 0 < unowned < result["instructions"] // 1000  # each pause enters the executor
    assert result["cpu"] == "m7"


def test_cpus_without_dsp_take_more_instructions_and_the_same_ram(model, capsys):
    m7, rv32, m0 = (report(capsys, model, "--cpu", name) for name in ("m7", "rv32", "m0"))
    assert 2 * m7["instructions"] < rv32["instructions"] < m0["instructions"]
    assert m7["ram"] == rv32["ram"] == m0["ram"]


def test_qemu_counts_the_same_and_reports_the_same_ram(model, capsys):
    script = """
import gc, machine, ml
model = ml.Model("/rom/model.tflite")
def run():
    model.predict([lambda *_: None], callback=lambda *_: None)
run()
gc.collect()
start = machine.instructions()
run()
print(machine.instructions() - start, model.ram)
"""
    count, ram = map(int, machines.run("m7", script, rom={model.name: model}).split())
    result = report(capsys, model)
    assert ram == result["ram"]
    assert 0 < count - result["instructions"] < 100_000  # the Python around the call


def test_table_names_layers_and_totals(model, capsys):
    result = report(capsys, model)
    assert main(["bench", str(model)]) == 0
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["0", "PAD", "1x42x42x8", "folded"] in lines
    assert ["instructions", f"{result['instructions']:,}"] in lines
    assert ["ram", f"{result['ram']:,}"] in lines


def test_wrong_output_gives_no_count(model, capsys, monkeypatch):
    monkeypatch.setattr(emulation.Cpu, "load", lambda *_: lambda block: 0)
    assert main(["bench", str(model)]) == 1
    out, error = capsys.readouterr()
    assert not out and "output 0" in error and "is not LiteRT's" in error


def int16_sum():
    g = GraphBuilder()
    x, y = (g.tensor((1, 4), "int16", 0.5) for _ in range(2))
    g.operator("ADD", [x, x], [y], "AddOptions")
    return g.build([x], [y])


@pytest.mark.parametrize(
    "content, message",
    [(None, "No such file"), (b"", "not a .tflite"), (int16_sum(), "(ADD)")],
    ids=["absent", "empty", "int16"],
)
def test_bad_model_gets_one_line(tmp_path, capsys, content, message):
    path = tmp_path / "bad.tflite"
    if content is not None:
        path.write_bytes(content)
    assert main(["bench", str(path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "bad.tflite" in line and message in line


def test_model_that_does_no_work(tmp_path, capsys):
    path = tmp_path / "idle.tflite"
    path.write_bytes(identity((1, 6), "int8", scale=0.5))
    assert main(["bench", str(path)]) == 0
    assert "RESHAPE" in capsys.readouterr().out


def test_absent_emulator_is_named(model, capsys, monkeypatch):
    monkeypatch.setattr(emulation, "find_spec", lambda name: None)
    assert main(["bench", str(model)]) == 1
    assert "pip install unicorn" in capsys.readouterr().err


@pytest.mark.parametrize("name", ON_QEMU)
def test_absent_qemu_is_named_with_its_package(name, model, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert main(["bench", str(model), "--cpu", name]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert f"apt install qemu-system-{'arm' if name == 'm55' else 'misc'}" in line


@pytest.mark.parametrize("name", CPUS)
def test_every_cpu_is_exact_in_the_same_ram(name, model, capsys):
    need_cpu(name)
    result = report(capsys, model, "--cpu", name)  # which compares the output with LiteRT's
    assert (result["cpu"], result["ram"]) == (name, report(capsys, model)["ram"])
    assert [layer["instructions"] > 19200 for layer in result["layers"]] == [False, True, True]


@pytest.mark.parametrize(
    "architecture, chip, core, expected",
    [
        ("armv6m", "RP2040", "cortex-m0+", "m0"),
        ("armv7emsp", "RP2350", "Cortex-M33", "m33"),
        ("armv7emsp", "", "", "m4"),
        ("xtensawin", "ESP32-S2", "xtensa-lx7", "esp32s2"),
        ("xtensawin", "ESP32S3", "xtensa-lx7", "esp32"),
        ("rv32imc", "RP2350", "cortex-m33", "rv32"),
    ],
)
def test_a_profile_names_its_cpu(architecture, chip, core, expected):
    assert cpus.find_cpu(architecture, chip, core).name == expected


def test_board_stands_for_its_cpu(model, capsys):
    assert report(capsys, model, "--board", "pico") == report(capsys, model, "--cpu", "m0")
    assert main(["bench", str(model), "--board", "unix"]) == 1
    assert "give --cpu" in capsys.readouterr().err


MISCHIEF = """
#include <stdint.h>
int32_t trial_entry(volatile uint8_t *block) {
    if (block[2] == 1) __asm__ volatile(".4byte 0xDE000000");  // undefined on both CPUs
    if (block[2] == 2) block[4] = 0;
    return block[3]++;
}
"""


@pytest.mark.parametrize("name", ["m55", "esp32"])
@pytest.mark.parametrize("mischief, message", [(1, "faulted"), (2, "wrote astray")])
def test_qemu_notices_a_blob_that_goes_wrong(name, mischief, message, tmp_path):
    need_cpu(name)
    (tmp_path / "trial.c").write_text(MISCHIEF)
    target = CPUS[name].target("trial").name
    call = Cpu(name).function(
        build_blobs.cached_code(
            build_blobs.Blob("trial", target, build_blobs.sources_of(tmp_path))
        )
    )
    block = bytearray([0, 0, 0, 41])
    assert (call(block), call(block), block[3]) == (41, 42, 43)
    block[2] = mischief
    with pytest.raises(on_qemu.GuestFault, match=message):
        call(block)
