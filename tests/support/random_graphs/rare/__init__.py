"""Random graphs around each of the less usual operators, and the runtime to hold each against.

A graph has one such operator, or a pattern of them, between a few usual ones. That lets it join
their chains, and lets one reference run all of it: neither has every operator.
"""

from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.schema_py_generated import BuiltinOperator

from support import engines
from support.random_graphs.rare.choices import COMPARISONS, Choices
from support.random_graphs.rare.moves import Moves
from support.random_graphs.rare.numbers import Numbers
from support.random_graphs.twins import Twin, float_twin

DETECTION = "TFLite_Detection_PostProcess"

# For each of RareMaker's methods: the types that it is tried on, and its operators.
_METHODS = [
    ("tile", "int8 float32", "TILE"),
    ("upsample", "int8 float32", "TILE PACK CONCATENATION GATHER BROADCAST_TO"),
    ("broadcast", "int8 float32", "BROADCAST_TO FILL ZEROS_LIKE"),
    ("reverse", "int8 float32", "REVERSE_V2"),
    ("pack", "int8 float32", "PACK"),
    ("pieces", "int8 float32", "SPLIT_V UNPACK"),
    ("new_axes", "int8 float32", "STRIDED_SLICE"),
    ("depth", "int8 float32", "DEPTH_TO_SPACE SPACE_TO_DEPTH"),
    ("batch", "int8 float32", "SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND"),
    ("mirror", "int8 float32", "MIRROR_PAD"),
    ("gather", "int8 float32", "GATHER GATHER_ND EMBEDDING_LOOKUP"),
    ("function", "int8 float32", "ABS SQRT RSQRT EXP LOG ELU GELU RELU_0_TO_1 RELU_N1_TO_1"),
    ("function", "float32", "NEG SQUARE SIN COS FLOOR CEIL ROUND SIGN"),
    ("pair", "int8 float32", "DIV SQUARED_DIFFERENCE"),
    ("pair", "float32", "POW FLOOR_DIV FLOOR_MOD ADD_N"),
    ("reduce", "int8 float32", "SUM REDUCE_MAX REDUCE_MIN"),
    ("reduce", "float32", "REDUCE_PROD"),
    ("position", "int8 float32", "ARG_MAX ARG_MIN TOPK_V2"),
    ("rowwise", "int8 float32", "LOG_SOFTMAX L2_NORMALIZATION"),
    ("matmul", "int8 float32", "BATCH_MATMUL FULLY_CONNECTED"),
    ("cumsum", "float32", "CUMSUM"),
    ("l2_pool", "float32", "L2_POOL_2D"),
    ("local_response", "float32", "LOCAL_RESPONSE_NORMALIZATION"),
    ("conv_3d", "float32", "CONV_3D"),
    ("choose", "int8 float32", COMPARISONS + " SELECT SELECT_V2"),
    ("logic", "int8", "LOGICAL_AND LOGICAL_OR LOGICAL_NOT REDUCE_ANY REDUCE_ALL"),
    ("cast", "float32", "CAST ONE_HOT"),
    ("integers", "int8", "ADD SUB MUL DIV FLOOR_DIV FLOOR_MOD MAXIMUM MINIMUM ABS NEG SIGN"),
    ("integers", "int8", "SUM REDUCE_PROD REDUCE_MAX LESS RANGE RANK BROADCAST_ARGS"),
    ("detect", "float32", DETECTION),
]
CASES = [
    (method, name, dtype)
    for method, dtypes, names in _METHODS
    for name in names.split()
    for dtype in dtypes.split()
]

# What tflite-micro lacks, whole or in some of its forms. It pads a batch with bytes of 0.
_ONLY_IN_LITERT = {
    *"upsample tile batch new_axes gather integers logic choose cast detect conv_3d".split(),
    *"BROADCAST_TO GELU RELU_0_TO_1 RELU_N1_TO_1 SIGN POW REDUCE_PROD TOPK_V2".split(),
    *((name, "int8") for name in ("SQRT", "EXP", "LOG")),
}


def rare_graph(method, name, dtype, seed):
    """A Twin, and the function of `engines` that can run its plain form."""
    data = RareMaker(seed).around(method, name)
    twin = float_twin(data, seed) if dtype == "float32" else Twin(data, data)
    if method == "local_response":  # the reference's window is a channel short of TensorFlow's
        return twin, _on_optimized_kernels
    is_beyond_micro = {method, name, (name, dtype)} & _ONLY_IN_LITERT
    return twin, engines.litert if is_beyond_micro else engines.reference


def _on_optimized_kernels(data, inputs):
    interpreter = Interpreter(model_content=data)
    interpreter.allocate_tensors()
    for details, values in zip(interpreter.get_input_details(), inputs):
        interpreter.set_tensor(details["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(y["index"]).tobytes() for y in interpreter.get_output_details()]


class RareMaker(Moves, Numbers, Choices):
    """Its methods take the operator's name too. What is no int8 Value goes to `results`."""

    def around(self, method, name):
        self.results, y = [], None
        while not y:
            x = self.fresh(self.any_shape())
            self.inputs.append(x.index)
            y = getattr(self, method)(self.usual(x), name)
        ends = [self.usual(y).index]
        for code in self.builder.model.operatorCodes:
            if code.builtinCode == BuiltinOperator.BROADCAST_TO:
                code.version = 2  # it never had a first
        return self.builder.build(self.inputs, ends + self.results)
