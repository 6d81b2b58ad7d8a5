"""Says how each damaged file ends. It runs on MicroPython, and on the PC for comparison."""

import sys

import ml
from ml import tflite
from ml.model import labels
from ml.openmv import explain, support
from ml.source import Source


def digest(data):
    return int.from_bytes(data, "little") % 1_000_000_007


def fill(buffer, shape, dtype):
    pattern = bytes(range(1, 252, 2))
    buffer[:] = (pattern * (len(buffer) // len(pattern) + 1))[: len(buffer)]


def raw_digests(model, inputs, outputs):
    return [digest(output.tobytes()) for output in outputs]


def engine(path):
    model = ml.Model(path, engine="mlcam", stream=path[-1] in "012" or None)
    return model.ram, model.predict([fill] * len(model.input_shape), callback=raw_digests)


def diagnosis(path):
    source = Source(path)
    try:
        graph = tflite.read(source)
        problems, arena = support.assess(graph)
        return arena and arena.ram, " ".join(map(str, problems)), explain.explain_run(graph)
    finally:
        source.close()


def pictures(path):
    frame = ml.Frame.load(path)
    return frame, digest(frame.buffer)


def label_lines(path):
    return digest("\n".join(labels.read(path)).encode())


READERS = {
    "reader": diagnosis,
    "diagnosis": diagnosis,
    "engine": engine,
    "pictures": pictures,
    "labels": label_lines,
}


def outcome(target, path):
    try:
        return str(READERS[target](path))
    except ValueError as error:
        return "refused: " + str(error).replace(path, "FILE")


if __name__ == "__main__":
    ml._platform.unload = lambda *paths: None  # importing them again would take most of the time
    for number in range(int(sys.argv[2])):
        print(outcome(sys.argv[1], "/%s/%d" % (("rom", "sdcard")[number % 2], number)))
