"""Has Google's ai-edge-quantizer turn a calibrated network into int8, as a camera wants it."""

from collections.abc import Iterable

import numpy as np
from ai_edge_quantizer import qtyping
from ai_edge_quantizer.algorithm_manager import AlgorithmName
from ai_edge_quantizer.model_modifier import ModelModifier
from ai_edge_quantizer.params_generator import ParamsGenerator
from ai_edge_quantizer.recipe_manager import RecipeManager
from ai_edge_quantizer.utils.tfl_flatbuffer_utils import TFL_OP_CODE_TO_NAME

from mlcam.quantizing.network import ABSENT, Network, Op, Operator
from mlcam.quantizing.ranges import Range

Name = qtyping.TFLOperationName

# The quantiser would leave these in float, though TFLite Micro has them in int8. So while it works
# each poses as one that it knows, whose scales follow the same rule.
_POSES = {
    **dict.fromkeys(
        (
            Op.BATCH_TO_SPACE_ND,
            Op.DEPTH_TO_SPACE,
            Op.EXPAND_DIMS,
            Op.REDUCE_MAX,
            Op.RELU6,
            Op.SPACE_TO_BATCH_ND,
            Op.SPLIT_V,
            Op.SQUEEZE,
            Op.TILE,
        ),
        Op.UNPACK,  # outputs keep the input's scale
    ),
    **dict.fromkeys((Op.ABS, Op.ELU, Op.LEAKY_RELU), Op.RELU),  # any scales
    Op.L2_NORMALIZATION: Op.TANH,  # the output's is 1/128
    Op.MINIMUM: Op.MAXIMUM,
    Op.PRELU: Op.MUL,
}
_FLOAT_ON_CAMERAS = (Op.DIV, Op.SQRT)  # in int8, one is far out and the other fails
_ONE_SCALE_FOR_WEIGHTS = (Name.FULLY_CONNECTED, Name.BATCH_MATMUL)
_BIASED = {Op.CONV_2D: 0, Op.DEPTHWISE_CONV_2D: 3}  # and the axis of their channels
_MOST_BIAS_STEPS = 2**30


def lacking_int8(network: Network) -> list[Operator]:
    """The operators on floats that must stay so."""
    known = {*TFL_OP_CODE_TO_NAME, *_POSES} - {Op.CUSTOM, *_FLOAT_ON_CAMERAS}
    return [
        operator
        for operator in network.graph.operators
        if network.kind(operator) not in known and any(map(network.is_float, operator.inputs))
    ]


def quantized(network: Network, ranges: dict[int, Range], floats: list[Operator]) -> Network:
    """The network in int8, but for the operators in `floats`. The original is spoilt."""
    _leave_room_for_biases(network, ranges)
    for index, tensor in enumerate(network.graph.tensors):
        tensor.name = _name(index).encode()
    calibration = {
        _name(index): {"min": np.array([low], "f"), "max": np.array([high], "f")}
        for index, (low, high) in ranges.items()
    }
    recipe = _recipe(network, floats)
    kinds = [code.builtinCode for code in network.model.operatorCodes]
    for code in network.model.operatorCodes:
        code.builtinCode = _POSES.get(code.builtinCode, code.builtinCode)
    network.model.signatureDefs = []  # it does not take None
    # Its facade would try to run the posing operators.
    scales = ParamsGenerator(network.model).generate_quantization_parameters(
        recipe, calibration, enable_progress_bar=False
    )
    data = ModelModifier(network.model).modify_model(scales, enable_progress_bar=False)

    result = Network(bytes(data))
    for code, kind in zip(result.model.operatorCodes, kinds):
        code.builtinCode = kind
    _drop_last_quantizes(result)
    _match_unread_parts(result)
    result.prune()
    return result


def _recipe(network: Network, floats: list[Operator]) -> RecipeManager:
    recipe = RecipeManager()
    recipe.add_static_config(".*", Name.ALL_SUPPORTED, 8, 8)
    for name in _ONE_SCALE_FOR_WEIGHTS:
        recipe.add_static_config(".*", name, 8, 8, qtyping.QuantGranularity.TENSORWISE)
    if floats:
        pattern = _any_of(operator.outputs[0] for operator in floats)
        recipe.add_quantization_config(
            pattern, Name.ALL_SUPPORTED, algorithm_key=AlgorithmName.NO_QUANTIZE
        )
        # To the quantiser all outputs are one operator, which that pattern may have matched.
        recipe.add_static_config(".+", Name.OUTPUT, 8, 8)
    return recipe


def _drop_last_quantizes(network: Network) -> None:
    """An output that was computed in float is better left so."""
    outputs = network.graph.outputs
    for operator in network.operators(Op.QUANTIZE):
        (real,), (rounded,) = operator.inputs, operator.outputs
        if network.is_float(real) and network.readers(rounded) == [None]:
            network.graph.operators.remove(operator)
            outputs[:] = [real if index == rounded else index for index in outputs]


def _match_unread_parts(network: Network) -> None:
    """The quantiser leaves a part of a split in float if nothing reads it."""
    tensors = network.graph.tensors
    for operator in network.operators(Op.SPLIT, Op.SPLIT_V, Op.UNPACK):
        whole = tensors[operator.inputs[1 if network.kind(operator) == Op.SPLIT else 0]]
        for index in operator.outputs:
            if not network.readers(index):
                tensors[index].type, tensors[index].quantization = whole.type, whole.quantization


def _leave_room_for_biases(network: Network, ranges: dict[int, Range]) -> None:
    """A dead channel has so fine a scale that its bias would overflow 32 bits.

    One weight of it is raised just enough, which changes its output by 3 parts in 100,000.
    """
    for operator in network.operators(*_BIASED):
        source, weights, bias = (operator.inputs + [ABSENT])[:3]
        if bias != ABSENT and source in ranges and all(map(network.is_constant, (weights, bias))):
            values = network.read(weights)
            channels = np.moveaxis(values, _BIASED[network.kind(operator)], 0)
            step = (ranges[source].width or 1) / 255
            least = 127 * np.abs(network.read(bias)) / (step * _MOST_BIAS_STEPS)
            dead = np.abs(channels).max(axis=(1, 2, 3)) < least
            channels[dead, 0, 0, 0] = least[dead]
            network.write(weights, values)


def _name(index: int) -> str:
    """The quantiser knows tensors by name. Short ones save flash too."""
    return f"t{index}"


def _any_of(indices: Iterable[int]) -> str:
    return rf"\b({'|'.join(map(_name, indices))})\b"
