"""Holds our copies of the schema's numbers against LiteRT's generated schema.

A constant names what it stands for in a comment: `_STRIDE_W = const(1)  # Conv2DOptions.stride_w`.
"""

import re
from unittest.mock import Mock

import pytest
from ai_edge_litert import schema_py_generated as schema

from ml.planner.operators import OPERATORS
from ml.planner.ops.rare import RARE_OPERATORS
from ml.tflite import TensorInfo, names
from support import ROOT

SOURCES = sorted(
    path
    for folder in ("firmware/ml", "host_sim", "tools")
    for path in (ROOT / folder).rglob("*.py")
)
CONSTANT = re.compile(r"^(\w+) = (?:const\()?(\d+)\)?  # ([A-Z]\w+)\.(\w+)$", re.MULTILINE)
BARE_FIELD = re.compile(r"\.(?:option|scalar|vector|table|ints|text|where)\(\d")


def number_in_schema(owner, member):
    """The value of an enum's member, or the number of a table's field."""
    if not member.islower():
        return getattr(getattr(schema, owner), member)
    builder = Mock()
    getattr(schema, f"{owner}Add{member.title().replace('_', '')}")(builder, 0)
    ((_, (field, *_), _),) = builder.method_calls
    return field


def test_every_constant_has_the_schemas_number():
    found = [(path, *each) for path in SOURCES for each in CONSTANT.findall(path.read_text())]
    assert len(found) > 100
    for path, name, value, owner, member in found:
        assert int(value) == number_in_schema(owner, member), f"{name} in {path}"


def test_no_field_is_read_by_a_bare_number():
    readers = [
        path for path in SOURCES if {"tflite", "openmv", "runtimes", "planner"} & set(path.parts)
    ]
    assert readers
    for path in readers:
        assert not BARE_FIELD.search(path.read_text()), path


@pytest.mark.parametrize("field", ["padding", "stride_w", "stride_h"])
def test_the_options_of_windows_begin_alike(field):
    tables = "Conv2DOptions DepthwiseConv2DOptions Pool2DOptions TransposeConvOptions".split()
    assert len({number_in_schema(table, field) for table in tables}) == 1


def members(enum):
    return {number: name for name, number in vars(enum).items() if name.isupper()}


def test_operators_have_the_schemas_names():
    for code, name in members(schema.BuiltinOperator).items():
        known = code <= schema.BuiltinOperator.RIGHT_SHIFT
        assert names.operator_name(code) == (name if known else f"BUILTIN_{code}")


def test_each_operator_is_lowered_by_the_function_of_its_name():
    for key, function in (OPERATORS | RARE_OPERATORS).items():
        name = key if isinstance(key, str) else members(schema.BuiltinOperator)[key]
        assert function.rpartition(".")[2].rstrip("_") == name.lower()


def test_the_kernels_have_the_schemas_numbers_for_operators():
    header = (ROOT / "firmware/kernels/blob/operations.h").read_text()
    found = re.findall(r"OP_(\w+) = (\d+)", header)
    assert found and all(getattr(schema.BuiltinOperator, name) == int(n) for name, n in found)


def test_types_have_the_schemas_names_and_sizes():
    for number, name in members(schema.TensorType).items():
        assert names.type_name(number) == name.lower()
        digits = re.search(r"\d+", name)
        bits = int(digits[0]) if digits else {"BOOL": 8}.get(name, 0)
        assert TensorInfo((8,), number).nbytes == bits, name
