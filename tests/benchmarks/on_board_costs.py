"""For the M7: what the package costs around a model. Prints a dict.

The arguments are the model's path, and what to give it: "array", "picture" or "nothing".
"""

import gc
import sys

import machine

STACK_TOP, STACK_BYTES = 4 << 20, 16 << 10  # as in tests/port; QEMU zeroes it


def used():
    gc.collect()
    return gc.mem_alloc()


def deepest_stack():
    at = STACK_TOP - STACK_BYTES
    while not machine.mem32[at]:
        at += 4
    return STACK_TOP - at


def instructions(function, *args):
    start = machine.instructions()
    function(*args)
    return machine.instructions() - start


def measure(path, given):
    pixels, counts = bytearray(64 * 64), [0] * 9
    figures = {"import": 0, "load": 0, "code": 0, "predict": 0, "stack": 0}
    empty = used()
    import ml

    figures["import"] = used() - empty
    detector = None
    if given == "picture":
        from ml.postprocessing.mediapipe import BlazeFace

        detector = BlazeFace()
    start = machine.instructions()
    model = ml.Model(path, postprocess=detector)
    figures["load"] = machine.instructions() - start
    if given == "picture":
        model.predict([ml.Frame(pixels, 64, 64, "GRAYSCALE")])
    if given == "array":
        inputs = [ml.Tensor(bytearray(4), (1, 1), "f")]
        model.predict(inputs)
    figures["code"] = used() - empty - model.ram
    if given == "array":
        for turn in range(len(counts)):
            counts[turn] = instructions(model.predict, inputs)
        figures["predict"] = sorted(counts)[len(counts) // 2]
    figures["stack"] = deepest_stack()
    print(figures)


measure(*sys.argv[1:])
