import struct

from helpers import GOLDEN, Random, golden_bytes, raises
from ml import tflite
from ml.source import Source


def read(data):
    return tflite.read(Source.of(data, "m.tflite"))


def test_a_file_and_its_bytes_give_the_same_graph():
    name = "tiny_models/id_i8_half_zp10.tflite"
    for source in (Source(GOLDEN + name), Source.of(golden_bytes(name))):
        graph = tflite.read(source)
        tensor = graph.tensors[graph.inputs[0]]
        assert (tensor.shape, tensor.dtype, tensor.nbytes) == ((1, 16), "b", 16)
        assert (tensor.scale, tensor.scale_bits, tensor.zero_point) == (0.5, 0x3F000000, 10)
        source.close()


def test_operators_have_names_and_operands():
    graph = read(golden_bytes("tiny_models/add_f32.tflite"))
    (add,) = graph.operators
    assert (add.name, add.inputs, add.outputs) == ("ADD", graph.inputs, graph.outputs)
    assert read(golden_bytes("tiny_models/op_gelu.tflite")).operators[0].name == "GELU"


def test_another_kind_of_file_is_named():
    for data, words in (
        (b"", "empty"),
        (bytes(500), "zeros"),
        (b"\x1c\0\0\0TF", "truncated"),
        (b"\n<!DOCTYPE html><html>", "HTML"),
        (b"PK\x03\x04\x14\0\0\0", "zip"),
        (b"\x08\x07\x12\x07pytorch", "ONNX"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"cat\ndog\nbird\n", "text"),
        (Random(3).bytes(300), "TFL3"),
    ):
        with raises(ValueError, "m.tflite is not a .tflite model", words):
            read(data)


def test_every_truncation_is_refused():
    data = golden_bytes("tiny_models/img_i8_odd.tflite")
    for length in range(8, len(data) - 4, 3):
        with raises(ValueError, "truncated"):
            read(data[:length])


def test_a_damaged_word_raises_nothing_but_value_error():
    data, random, refused = golden_bytes("tiny_models/img_i8_odd.tflite"), Random(5), 0
    for _ in range(150):
        damaged = bytearray(data)
        word = (0, 1, 4, 0xFFFFFFFF, 0x7FFFFFFC, random.below(len(data)))[random.below(6)]
        struct.pack_into("<I", damaged, 4 * random.below(len(data) // 4), word)
        try:
            read(damaged)
        except ValueError:
            refused += 1
    assert 30 < refused < 150
