"""The words about a model that few scripts need, such as the line that `print(model)` gives."""

from ml import exact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def summary(model: "Any", model_addr: int, ram_addr: int) -> str:
    """As OpenMV writes it."""
    fields = [
        "model_size: %d, model_addr: 0x%x" % (model.len, model_addr),
        "ram_size: %d, ram_addr: 0x%x" % (model.ram, ram_addr),
    ]
    for side in ("input_", "output_"):
        for name in ("shape", "scale", "zero_point", "dtype"):
            values = getattr(model, side + name)
            text = repr(values)
            if name == "scale":
                text = repr(tuple([_shortest(scale) for scale in values])).replace("'", "")
            fields.append("%s%s: %s" % (side, name, text))
    return "{ %s }" % ", ".join(fields)


def miscount(model: "Any", inputs: "Any") -> str:
    if not isinstance(inputs, (list, tuple)):
        return "predict takes a list of inputs, as in predict([image])"
    counts = len(model.input_shape), model.input_shape, len(inputs)
    return "wrong number of inputs: expected %d, shaped %s, got %d" % counts


def _shortest(value: float) -> str:
    """The fewest digits that a camera would read back as the same float."""
    for digits in range(1, 10):
        text = "%.*g" % (digits, value)
        is_finite = float(text) < 3.4028235e38  # few digits may round it up beyond a float32
        if is_finite and exact.to_float(exact.shorten(exact.from_float(float(text)))) == value:
            break
    return text if "." in text or "e" in text else text + ".0"
