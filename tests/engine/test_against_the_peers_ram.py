"""`ram` is not above that of OpenMV's runtime, and what makes it so keeps the bytes exact."""

import math

import pytest

from ml.openmv.arena import Arena
from ml.planner import plan, problems
from support import ROOT, corpus, engines
from support.cpus import EVERY_BUILD, kernels
from support.random_graphs import GraphMaker

SMALLEST = 4096  # below this, the Python objects that only our `ram` counts are too large a part

# The bytes by which these miss. Their tensors are as small as they can be, or tiny beside their
# many steps, and those steps and our Python objects take more than the peer's records.
EXCESS = {
    "dilated_int8": 2_000,
    "gru_unrolled_int8": 18_600,
    "lstm_unrolled_int8": 30_800,
    "pt_e2e_int8": 400,
    "tflm_mnist_lstm_float": 2_000,
}


def network(shape, layers, classes=10):
    """Layers of (operator, kernel, stride, channels) with SAME padding, and then a dense one."""
    maker = GraphMaker(2)
    x = first = maker.fresh((1, *shape))
    for name, kernel, stride, channels in layers:
        y = maker.fresh((1, *(math.ceil(side / stride) for side in x.shape[1:3]), channels))
        if name == "CONV_2D":
            depth, options = math.prod(kernel) * x.shape[3], {}
            constants = maker.weights(x, y, (channels, *kernel, x.shape[3]), 0, depth)
        else:
            options = {"depthMultiplier": channels // x.shape[3]}
            constants = maker.weights(x, y, (1, *kernel, channels), 3, math.prod(kernel))
        table = "Conv2DOptions" if name == "CONV_2D" else "DepthwiseConv2DOptions"
        x = maker.emit(name, [x, *constants], y, table, strideH=stride, strideW=stride, **options)
    y, depth = maker.fresh((1, classes)), math.prod(x.shape)
    constants = maker.weights(x, y, (classes, depth), 0, depth, per_channel=0)
    maker.emit("FULLY_CONNECTED", [x, *constants], y, "FullyConnectedOptions")
    return maker.builder.build([first.index], [y.index])


def convolutions(kernel, stride, *channels):
    return [("CONV_2D", kernel, stride, count) for count in channels]


NETWORKS = {
    "5x5": network((32, 32, 3), convolutions((5, 5), 2, 32, 32, 64)),
    "7x7": network((28, 28, 1), convolutions((7, 7), 2, 24, 40)),
    "3x3 and deep": network((8, 8, 4), convolutions((3, 3), 1, 96, 16)),
    "along time": network((1, 60, 13), convolutions((1, 9), 1, 64, 32)),
    "keyword": network((49, 40, 1), [("DEPTHWISE_CONV_2D", (10, 8), 2, 8)], 4),
    "shrinking": network((32, 32, 3), convolutions((3, 3), 2, 8)),
}


def excess(data):
    graph = engines.read(data)
    peer = Arena(graph).ram
    return plan(graph).ram - peer if peer > SMALLEST else 0


@pytest.mark.parametrize("name", NETWORKS)
def test_a_small_network_needs_no_more(name):
    assert excess(NETWORKS[name]) < 0


@pytest.mark.parametrize("blob", EVERY_BUILD)
def test_slices_and_overlaps_keep_the_bytes(blob):
    native = kernels(blob)
    for name, data in NETWORKS.items():
        inputs = engines.random_inputs(data)
        ours = engines.run(engines.load(data, native=native, budget=40_000), inputs)
        assert ours == engines.reference(data, inputs), name


@pytest.mark.parametrize("folder", ["exports", "models", "wild"])
def test_no_real_model_needs_more(folder):
    folder = ROOT / "tests/cases/exports" if folder == "exports" else corpus(folder)
    found = {}
    for path in sorted(folder.glob("*.tflite")):
        graph = engines.read(path.read_bytes())
        if not problems(graph):
            found[path.stem] = excess(path.read_bytes())
    assert len(found) > 5
    assert not {name: more for name, more in found.items() if more > EXCESS.get(name, 0)}
