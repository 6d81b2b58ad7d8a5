"""Builds a model's normalisation into it, so that its int8 input is a pixel less 128."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from ml.model.edges import infer_layout
from mlcam.quantizing.network import Network, Op, Type
from mlcam.quantizing.samples import PixelRange

_TO_NHWC = (0, 2, 3, 1)
_TO_NCHW = (0, 3, 1, 2)


class PictureInput:
    """Rebuilds one input of a network. `span` is then the range that it must be quantised to."""

    def __init__(self, network: Network, position: int, pixels: PixelRange) -> None:
        self._network, self._position, self._pixels = network, position, pixels
        graph = network.graph
        is_nchw = infer_layout(self._shape) == "NCHW"
        # OpenMV's ml gives pictures only to NHWC. But postprocessors take the layout of a 4-D
        # output from the input's, so a model that has one must keep its own.
        has_planes = any(len(graph.tensors[index].shape) == 4 for index in graph.outputs)
        self._is_turned = is_nchw and not has_planes

        # An int8 tensor has one scale, which is positive, and must have a step for zero.
        black, white = pixels.black[0], pixels.white[0]
        self._fits_scale = pixels.is_uniform and black <= 0 <= white
        self.span = (black, white) if self._fits_scale else (0.0, 1.0)

        if self._is_turned or (is_nchw and not self._fits_scale):
            self._put_transpose(_TO_NCHW)
        if not self._fits_scale:
            self._put_scaling()
            if is_nchw and not self._is_turned:
                self._put_transpose(_TO_NHWC)

    def adapted(self, values: np.ndarray) -> np.ndarray:
        """What the rebuilt input takes where the original took these values."""
        if not self._fits_scale:
            black, white = self._pixels.along_channels(values.shape)
            values = (values - black) / (white - black)
        return values.transpose(_TO_NHWC) if self._is_turned else values

    @property
    def _index(self) -> int:
        return self._network.graph.inputs[self._position]

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(self._network.graph.tensors[self._index].shape)

    def _put_transpose(self, order: tuple[int, ...]) -> None:
        """Put a TRANSPOSE in front, or else take away the one that would undo it."""
        network, old = self._network, self._index
        inverse = list(np.argsort(order))
        first, *others = network.readers(old) or [None]
        is_transpose = first and not others and network.kind(first) == Op.TRANSPOSE
        if first and is_transpose and list(network.read(first.inputs[1])) == inverse:
            network.graph.operators.remove(first)
            new = first.outputs[0]
        else:
            new = network.add_tensor([self._shape[axis] for axis in inverse])
            network.prepend(
                Op.TRANSPOSE, [new, network.add_constant(np.array(order), Type.INT32)], old
            )
        network.graph.inputs[self._position] = new

    def _put_scaling(self) -> None:
        """A 1x1 depthwise layer. Folded into the next layer, the shift would spoil its padding."""
        network = self._network
        black, white = map(np.array, self._pixels)
        gains = network.add_constant((white - black).reshape(1, 1, 1, -1))
        new = network.add_tensor(self._shape)
        layer = network.prepend(
            Op.DEPTHWISE_CONV_2D, [new, gains, network.add_constant(black)], self._index
        )
        layer.builtinOptionsType = schema.BuiltinOptions.DepthwiseConv2DOptions
        layer.builtinOptions = schema.DepthwiseConv2DOptionsT(
            padding=schema.Padding.VALID, strideW=1, strideH=1, depthMultiplier=1
        )
        network.graph.inputs[self._position] = new
