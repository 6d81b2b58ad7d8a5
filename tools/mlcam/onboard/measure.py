"""Runs a model on seeded inputs, and keeps its raw outputs for the PC to read."""

import struct
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mlcam.onboard.files import digest, pack

state: "dict[str, Any]" = {}


def load_model(path: str, engine: "str | None", stream: "bool | None") -> "tuple[str, int]":
    import ml

    model = state["model"] = ml.Model(path, engine=engine, stream=stream)
    return model.engine, model.ram


def infer(seeds: "list[int]", multiplier: int, increment: int) -> int:
    """Returns the microseconds that it took, without those spent on making the inputs."""
    ticks_us, ticks_diff = time.ticks_us, time.ticks_diff  # type: ignore[attr-defined]
    filling = [0]

    def fill_from(seed: int) -> "Any":
        def fill(buffer: "Any", shape: tuple, dtype: int) -> None:
            began, x = ticks_us(), seed
            is_float = dtype == ord("f")
            for at in range(0, len(buffer), 4 if is_float else 1):
                x = (multiplier * x + increment) & 0xFFFFFFFF
                if is_float:
                    struct.pack_into("f", buffer, at, ((x >> 24) - 128) / 128)
                else:
                    buffer[at] = x >> 24
            filling[0] += ticks_diff(ticks_us(), began)

        return fill

    fills = [fill_from(seed) for seed in seeds]
    start = ticks_us()
    state["outputs"] = state["model"].predict(fills, callback=lambda model, inputs, raw: raw)
    return ticks_diff(ticks_us(), start) - filling[0]


def select_output(index: int) -> "tuple[int, str]":
    """Its size and digest. Nothing is copied, as the model may have left no room."""
    raw = state["outputs"][index]
    if hasattr(raw, "buffer"):
        data = memoryview(raw.buffer)[raw.offset : raw.offset + raw.size * raw.itemsize]
    else:
        data = memoryview(raw.tobytes())  # ulab's shares the array's memory
    state["bytes"] = data
    return len(data), digest(iter([data]))


def read_output(offset: int, size: int) -> str:
    return pack(state["bytes"][offset : offset + size])
