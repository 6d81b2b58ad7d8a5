"""A board repeats the conversion of an array, and must notice when the next one differs."""

import struct

import pytest

import ml
from support import machines
from support.virtual import dense_model

# Each is (buffer, dtype, strides, offset), for the shape (1, 4).
ARRAYS = [
    (struct.pack("4f", 1, -2, 0.5, 2), "f", None, 0),
    (struct.pack("4f", -1, 0.25, 2, -2), "f", None, 0),
    (struct.pack("5f", 9, 2, 1, -1, 0), "f", None, 4),
    (struct.pack("4f", 1, -2, 0.5, 2), "f", (16, -4), 12),
    (struct.pack("4b", 2, -1, 0, 1), "b", None, 0),
    (struct.pack("4B", 2, 255, 0, 1), "B", None, 0),
]
SCRIPT = """
import gc, ml
model = ml.Model("/rom/m.tflite")
tensors = [ml.Tensor(bytearray(data), (1, 4), *layout) for data, *layout in [%s]]
results = [model.predict([tensor])[0] for tensor in tensors]
gc.collect()
print(*[value for result in results for value in result.tolist()[0]])
tensors[-1].buffer = bytearray(3)
try:
    model.predict(tensors[-1:])
except ValueError:
    print("refused")
"""


@machines.every_machine
def test_each_array_gives_its_own_result_and_a_short_buffer_is_refused(machine, tmp_path):
    path = tmp_path / "m.tflite"
    path.write_bytes(dense_model(inputs=4))
    tensors = [ml.Tensor(data, (1, 4), *layout) for data, *layout in ARRAYS]
    expected = [tuple(ml.Model(path).predict([tensor])[0][0]) for tensor in tensors]
    assert len(set(expected)) == len(ARRAYS)
    script = SCRIPT % ", ".join(map(repr, ARRAYS))
    values, end = machines.run(machine, script, rom={path.name: path}).splitlines()
    assert list(map(float, values.split())) == pytest.approx(sum(expected, ()), rel=1e-5)
    assert end == "refused"
