"""Instructions for whole inferences on the Arm and RISC-V CPUs, and their limits."""

import statistics

from benchmarks import figures
from benchmarks.figures import BLAZEFACE, Figure, measured, model_path
from support.cpus import need_cpu

# OpenMV's own TFLite Micro with CMSIS-NN for the M55, counted on the same QEMU machine.
PEER_WITH_HELIUM = {
    "blazeface_front_128": 46_400_000,
    "fomo_face_detection": 14_900_000,
    "person_detect": 6_800_000,
    "mlperf_vww_int8": 6_500_000,
    "mlperf_kws_int8": 1_800_000,
    "mlperf_ic_resnet_int8": 4_900_000,
    "yolo_lc_192": 22_800_000,
}

# Of mlcam's first release, on the bundled BlazeFace, person_detect and mlperf_kws_int8.
FIRST_RELEASE = {
    "m0": (236_600_000, 50_700_000, 18_100_000),
    "rv32": (162_000_000, 34_600_000, 12_700_000),
}


def three_models():
    return [BLAZEFACE, model_path("person_detect"), model_path("mlperf_kws_int8")]


def thousandths(name, ratio, most):
    return Figure(f"{name}, in thousandths of the peer", round(1000 * ratio, 1), 1000 * most)


def on_the_m7():
    """Over the int8 models of a million MACs and more that the peer was recorded on."""
    names = [*figures.TARGETS, *filter(figures.engine_runs, figures.OTHERS)]
    # The last two are a float model, and person_detect in another file.
    names = sorted(set(names) - {"mlperf_ic_resnet_float", "tflm_person_detect"})
    counts = [figures.inference(name)[0] for name in names]
    mean = statistics.geometric_mean(count.ours / count.peer for count in counts)
    return [thousandths(f"geometric mean of {len(names)} models", mean, 0.35)]


def on_the_m55():
    need_cpu("m55")
    each = [
        Figure(name, measured(model_path(name), "m55").instructions, 95 * peer // 100, peer)
        for name, peer in PEER_WITH_HELIUM.items()
    ]
    mean = statistics.mean(figure.ours / figure.peer for figure in each)
    return [*each, thousandths("mean", mean, 0.70)]


def without_dsp():
    """The first release stands for the peer."""
    return [
        Figure(f"{cpu}: {path.stem}", measured(path, cpu).instructions, 80 * then // 100, then)
        for cpu, counts in FIRST_RELEASE.items()
        for path, then in zip(three_models(), counts, strict=True)
    ]
