"""Runs a model on seeded inputs, and keeps its raw outputs for the PC to read."""

import struct
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from mlcam.device.onboard.files import digest, pack

_PIECE = 512

state: "dict[str, Any]" = {}


def load_model(path: str, engine: "str | None", stream: "bool | None") -> "tuple[str, int]":
    import ml

    model = state["model"] = ml.Model(path, engine=engine, stream=stream)
    return model.engine, model.ram


class Seeded:
    """Fills an input from a seed. `microseconds` is how long that took."""

    def __init__(self, seed: int, multiplier: int, increment: int) -> None:
        self._numbers = seed, multiplier, increment
        self.microseconds = 0

    def __call__(self, buffer: "Any", shape: "tuple[int, ...]", dtype: int) -> None:
        began = _now()
        if dtype == ord("f"):
            for at, byte in self._bytes(len(buffer) // 4):
                struct.pack_into("f", buffer, 4 * at, (byte - 128) / 128)
        elif chr(dtype) in "iq":
            size = struct.calcsize(chr(dtype))
            for at, byte in self._bytes(len(buffer) // size):
                struct.pack_into(chr(dtype), buffer, size * at, byte >> 7)
        else:
            for at, byte in self._bytes(len(buffer)):
                buffer[at] = byte
        self.microseconds = _since(began)

    def _bytes(self, count: int) -> "Any":
        x, multiplier, increment = self._numbers
        for at in range(count):
            x = (multiplier * x + increment) & 0xFFFFFFFF
            yield at, x >> 24


class Quantized(Seeded):
    """Fills a float input as a picture does on mlcam's engine: without a buffer of floats."""

    def quantized(
        self, buffer: "Any", shape: "tuple[int, ...]", scale_bits: int, zero_point: int
    ) -> None:
        from ml.exact import from_bits
        from ml.model.edges import Input
        from ml.tensor import Tensor

        began = _now()
        floats, table = bytearray(1024), bytearray(256)
        for byte in range(256):
            struct.pack_into("f", floats, 4 * byte, (byte - 128) / 128)
        target = Input((256,), "b", (from_bits(scale_bits), zero_point))
        target.array_fill(Tensor(floats, (256,), "f"))(table, (256,), ord("b"))
        for at, byte in self._bytes(len(buffer)):
            buffer[at] = table[byte]
        self.microseconds = _since(began)


def infer(seeds: "list[int]", multiplier: int, increment: int) -> int:
    """Returns the microseconds that it took, without those spent on making the inputs."""
    try:
        return _predict([Seeded(seed, multiplier, increment) for seed in seeds])
    except MemoryError:
        return _predict([Quantized(seed, multiplier, increment) for seed in seeds])


def _predict(fills: "list[Seeded]") -> int:
    began = _now()
    state["outputs"] = state["model"].predict(fills, callback=lambda model, inputs, raw: raw)
    return _since(began) - sum(fill.microseconds for fill in fills)


def _now() -> int:
    return time.ticks_us()  # type: ignore[attr-defined]


def _since(began: int) -> int:
    return time.ticks_diff(_now(), began)  # type: ignore[attr-defined]


def select_output(index: int) -> "tuple[int, str]":
    """Its size and digest. It is not copied whole, as the model may have left no room."""
    raw = state["outputs"][index]
    size = raw.size * raw.itemsize
    # ulab's `tobytes` shares the array's memory.
    state["output"] = (raw.buffer, raw.offset) if hasattr(raw, "buffer") else (raw.tobytes(), 0)
    return size, digest(_piece(at, min(_PIECE, size - at)) for at in range(0, size, _PIECE))


def read_output(offset: int, size: int) -> str:
    return pack(_piece(offset, size))


def _piece(offset: int, size: int) -> bytes:
    """A copy, since on 32 bits a slice of a memoryview cannot start beyond 16 MiB."""
    buffer, start = state["output"]
    return struct.unpack_from("%ds" % size, buffer, start + offset)[0]
