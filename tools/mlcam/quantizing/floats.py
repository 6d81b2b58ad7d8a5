"""Runs a float model, and brings it to the plain float32 form that the quantiser starts from."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.schema_py_generated import ActivationFunctionType as Activation

from mlcam.errors import CommandError
from mlcam.quantizing.network import ABSENT, TYPES, Network, Op, Type

_NEVER_CONSTANT = (Op.CUSTOM, Op.RANDOM_UNIFORM, Op.RANDOM_STANDARD_NORMAL, Op.MULTINOMIAL)
_FUSED = {Op.RELU: Activation.RELU, Op.RELU6: Activation.RELU6}
_TAKE_ACTIVATIONS = (Op.CONV_2D, Op.DEPTHWISE_CONV_2D, Op.FULLY_CONNECTED, Op.ADD, Op.MUL)


class FloatRun:
    """A model on LiteRT's quick kernels, with every tensor kept for reading."""

    def __init__(self, data: bytes) -> None:
        self._interpreter = Interpreter(
            model_content=data,
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
            experimental_preserve_all_tensors=True,
        )
        self._interpreter.allocate_tensors()
        self._inputs = self._interpreter.get_input_details()
        self._outputs = self._interpreter.get_output_details()

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The outputs for one array an input."""
        for details, values in zip(self._inputs, inputs):
            self._interpreter.set_tensor(details["index"], np.ascontiguousarray(values, "f"))
        self._interpreter.invoke()
        return [self.tensor(details["index"]) for details in self._outputs]

    def tensor(self, index: int) -> np.ndarray:
        """What a tensor held in the last run."""
        return self._interpreter.get_tensor(index)


def simplified(data: bytes) -> Network:
    """The model with float32 weights, fixed shapes, and no work that gives the same every time.

    That work is the widening of float16 or sparse weights, and the sums that Keras does on shapes.
    """
    network, run = Network(data), FloatRun(data)
    graph = network.graph
    run([np.zeros(graph.tensors[index].shape) for index in graph.inputs])
    for operator in list(graph.operators):
        kind = network.kind(operator)
        for index in operator.outputs:
            graph.tensors[index].shape = list(run.tensor(index).shape)
        operands = [index for index in operator.inputs if index != ABSENT]
        is_fixed = kind == Op.SHAPE or all(map(network.is_constant, operands))
        is_inner = not set(operator.outputs) & set(graph.outputs)
        if is_fixed and is_inner and kind not in _NEVER_CONSTANT:
            for index in operator.outputs:
                network.write(index, run.tensor(index), graph.tensors[index].type)
            graph.operators.remove(operator)
    fuse_activations(network)
    network.prune()
    for index, tensor in enumerate(graph.tensors):
        if tensor.sparsity or tensor.type not in TYPES:
            raise CommandError(
                "it has sparse or packed tensors, such as 4-bit weights; give a float32 export"
            )
        if network.is_constant(index) and tensor.type in (Type.INT8, Type.UINT8):
            _widen(network, index)
        tensor.shapeSignature = tensor.quantization = None
    return network


def fuse_activations(network: Network) -> None:
    """Move each RELU or RELU6 into the layer before it, if nothing else reads that layer."""
    writers = {each.outputs[0]: each for each in network.operators(*_TAKE_ACTIVATIONS)}
    for activation in network.operators(*_FUSED):
        (between,) = activation.inputs
        writer = writers.get(between)
        if writer and writer.builtinOptions and network.readers(between) == [activation]:
            if writer.builtinOptions.fusedActivationFunction == Activation.NONE:
                writer.builtinOptions.fusedActivationFunction = _FUSED[network.kind(activation)]
                writer.outputs = activation.outputs
                network.graph.operators.remove(activation)


def _widen(network: Network, index: int) -> None:
    """Turn the 8-bit weights of a dynamic-range model back into floats."""
    quantization = network.graph.tensors[index].quantization
    if quantization is not None and quantization.scale is not None:
        steps = network.read(index)
        along = [
            -1 if axis == quantization.quantizedDimension else 1 for axis in range(steps.ndim)
        ]
        scales, zeros = (
            np.reshape(v, along) for v in (quantization.scale, quantization.zeroPoint)
        )
        network.write(index, (steps - zeros) * scales)
