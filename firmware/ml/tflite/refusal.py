"""Why an engine refuses a sound file, and what to do about it. Import this only to refuse."""

# The one operator that a compiler leaves of all the layers it took: its accelerator, and itself.
ACCELERATORS = {
    "ethos-u": ("an Ethos-U NPU", "Vela"),
    "edgetpu-custom-op": ("an Edge TPU", "edgetpu_compiler"),
    "NeutronGraph": ("a Neutron NPU", "neutron-converter"),
}

TO_INT8 = (
    "run `mlcam quantize` on it or on its float original, or convert it to full int8 with "
    "converter.representative_dataset and "
    "converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]"
)
REPLACE = "replace that layer, or cut the model before it and do the rest in Python"
SAME_SCALE = "convert the model again, or put a QUANTIZE there, so that both sides have one scale"
_FIX_BATCH = "export the model again with a batch size of 1, for which Keras needs no such layer"
_RECURRENT = (
    "for an LSTM or GRU, export it with a fixed length and batch size, as in "
    "keras.Input(shape=(steps, features), batch_size=1)"
)
_REMEDIES = {
    "WHILE": _RECURRENT + ", or with unroll=True",
    "SPACE_TO_BATCH_ND": _FIX_BATCH,
    "BATCH_TO_SPACE_ND": _FIX_BATCH,
    "REDUCE_MAX": "if it is GlobalMaxPooling2D, use a MaxPooling2D as large as its input",
    "TFLite_Detection_PostProcess": "export without it, and decode the boxes in a postprocessor",
    "GELU": "use RELU or HARD_SWISH in its place, or write it out with TANH",
    "TILE": 'if it is UpSampling2D, use Resizing(..., interpolation="nearest") in its place',
    "DENSIFY": "run `mlcam quantize`, or convert it without Optimize.EXPERIMENTAL_SPARSITY",
}

# The kinds that have a remedy of their own, whatever the operator.
_BY_KIND = {
    "type": "use a float32 export of the model, or " + TO_INT8,
    "scale": SAME_SCALE,
    "edge-type": "export the model with float32, integers or bools at its edges",
}


class Refusal(ValueError):
    """`kind` is a stable word: "operator" if the engine lacks it, "type", "scale", "edge-type",
    or "operands" for the rest. `operator` is its place in the graph, or None for the whole model.
    """

    def __init__(
        self, kind: str, cause: str, operator: "int | None" = None, name: str = ""
    ) -> None:
        self.kind = kind
        self.cause = cause
        self.operator = operator
        self.name = name
        self.remedy = _BY_KIND.get(kind) or remedy_for(name)
        place = "" if operator is None else "operator %d (%s): " % (operator, name)
        super().__init__("%s%s; %s" % (place, cause, self.remedy))


def blame(error: ValueError, operator: "int | None" = None, name: str = "") -> Refusal:
    """An error as the refusal of an operator, or else of the whole model."""
    if isinstance(error, Refusal):
        return error if operator is None else Refusal(error.kind, error.cause, operator, name)
    return Refusal("operands", str(error), operator, name)


def remedy_for(name: str) -> str:
    """What to do about an operator that an engine lacks."""
    if name in ACCELERATORS:
        return "use the .tflite file from before %s compiled it" % ACCELERATORS[name][1]
    if name.startswith("Flex"):
        return "convert it without tf.lite.OpsSet.SELECT_TF_OPS; " + _RECURRENT
    return _REMEDIES.get(name, REPLACE)
