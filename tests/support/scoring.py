"""Small models whose answers follow from a picture, and a way to run the commands on them."""

import json
from types import SimpleNamespace

import numpy as np
from PIL import Image

from mlcam import cli
from support import ROOT
from support.graphs import GraphBuilder

EXPORTS = ROOT / "tests/cases/exports"
PHOTOS = ROOT / "tests/cases/photos/test"
RED, GREEN, BLUE = (250, 10, 20), (20, 240, 10), (10, 30, 230)


def mlcam(capsys, *words):
    """The status and both streams, and with --json the parsed output."""
    status = cli.main([str(word) for word in words])
    out, err = capsys.readouterr()
    parsed = json.loads(out) if "--json" in words and out else None
    return SimpleNamespace(status=status, out=out, err=err, json=parsed)


def paint(path, colour, size=(40, 30), patches=()):
    """A picture of one colour, with (colour, (x, y, w, h)) patches."""
    picture = Image.new("RGB", size, colour)
    for ink, (x, y, w, h) in patches:
        picture.paste(ink, (x, y, x + w, y + h))
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)
    return path


def colour_model(path, side=8, cell=8, labels=None, last="SOFTMAX", order=(0, 1, 2)):
    """Each cell's class is its strongest channel: a classifier, a FOMO, or with cell=1 a mask."""
    g = GraphBuilder()
    cells = (1, side // cell, side // cell, 3)
    x = g.tensor((1, side, side, 3), "int8", 1 / 255, -128)
    pooled, mixed = (g.tensor(cells, "int8", 1 / 255, -128) for _ in range(2))
    window = dict.fromkeys(("strideH", "strideW", "filterHeight", "filterWidth"), cell)
    g.operator("AVERAGE_POOL_2D", [x], [pooled], "Pool2DOptions", **window)
    weights = g.constant(np.eye(3)[list(order)].reshape(3, 1, 1, 3) * 100, "int8", scale=0.01)
    bias = g.constant([0, 0, 0], scale=0.01 / 255)
    g.operator("CONV_2D", [pooled, weights, bias], [mixed], "Conv2DOptions", strideH=1, strideW=1)
    y = mixed
    if last == "SOFTMAX":
        y = g.tensor(cells, "int8", 1 / 256, -128)
        g.operator("SOFTMAX", [mixed], [y], "SoftmaxOptions", beta=4.0)
    path.write_bytes(g.build([x], [y]))
    if labels:
        path.with_suffix(".txt").write_text("\n".join(labels), encoding="utf-8")
    return path


def random_yolo(path, seed=1):
    """YOLOv8's output for three classes, from random weights on a 32x32 picture."""
    g, shape = GraphBuilder(), (1, 4 + 3, 21)
    size = shape[1] * shape[2]
    random = np.random.default_rng(seed)
    x = g.tensor((1, 32, 32, 3), "int8", 2 / 255, 0)
    weights = g.constant(random.integers(-127, 128, (size, 3072)), "int8", scale=0.0005)
    offsets = np.repeat([0, 0, -1.2, -1.2, -2, -2, -2], shape[2])
    bias = g.constant(offsets / (0.0005 * 2 / 255), scale=0.0005 * 2 / 255)
    logits = g.tensor((1, size), "int8", 0.05)
    flat, y = (g.tensor(each, "int8", 1 / 256, -128) for each in ((1, size), shape))
    g.operator("FULLY_CONNECTED", [x, weights, bias], [logits], "FullyConnectedOptions")
    g.operator("LOGISTIC", [logits], [flat])
    g.operator("RESHAPE", [flat, g.constant(shape)], [y])
    path.write_bytes(g.build([x], [y]))
    path.with_suffix(".txt").write_text("ant\nbee\ncricket\n")
    return path
