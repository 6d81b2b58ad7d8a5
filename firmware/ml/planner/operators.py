"""Which function in `ops` lowers each of the usual operators. `ops/rare.py` lists the rest."""

from ml.tflite import BOOL, FLOAT32, INT32, INT64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ml.planner.lowering import Lowering

# By its number in the schema, or a custom operator's name. Each function is named as its operator.
# A star stands for both of the packages `int8` and `float32`, of which the inputs' type picks one.
# An operator with only one of those types names it, and the rest serve any type.
OPERATORS: "dict[int | str, str]" = {
    0: "*.sums.add",
    1: "*.pooling.average_pool_2d",
    2: "layout.concatenation",
    3: "*.convolution.conv_2d",
    4: "*.convolution.depthwise_conv_2d",
    6: "conversion.dequantize",
    9: "*.convolution.fully_connected",
    14: "*.activations.logistic",
    17: "*.pooling.max_pool_2d",
    18: "*.binary.mul",
    19: "*.activations.relu",
    21: "*.activations.relu6",
    22: "layout.reshape",
    23: "*.resize.resize_bilinear",
    25: "*.reductions.softmax",
    28: "*.activations.tanh",
    34: "layout.pad",
    39: "slicing.transpose",
    40: "*.reductions.mean",
    41: "*.sums.sub",
    43: "layout.squeeze",
    45: "slicing.strided_slice",
    49: "slicing.split",
    54: "*.binary.prelu",
    55: "*.binary.maximum",
    57: "*.binary.minimum",
    60: "layout.padv2",
    65: "slicing.slice",
    67: "*.convolution.transpose_conv",
    70: "layout.expand_dims",
    77: "shapes.shape",
    83: "layout.pack",
    97: "*.resize.resize_nearest_neighbor",
    98: "*.activations.leaky_relu",
    114: "conversion.quantize",
    117: "*.activations.hard_swish",
}


def function_for(key: "int | str", types: "list[int]") -> "Callable[[Lowering], None] | None":
    """What lowers an operator with inputs of these types, or None. This imports it."""
    path = OPERATORS.get(key)
    is_integer = all(type in (INT32, INT64, BOOL) for type in types)
    if not path or (is_integer and "*" in path):
        from ml.planner.ops.rare import path_for

        path = path_for(key, path, is_integer)
    if not path:
        return None
    path = path.replace("*", "float32" if FLOAT32 in types else "int8")
    module, function = path.rsplit(".", 1)
    return getattr(__import__("ml.planner.ops." + module, None, None, (function,)), function)
