"""What to say, once in a run, when OpenMV's `ml` gives a wrong result and no error."""

from host_sim.emulator.context import current

STRIDES = "reads a transposed or sliced array in memory order; pass array.copy()"
TRUNCATION = "quantises an array by truncating, so some values are a step off"
WRAPPING = "wraps the values of an array that are beyond the input's range; clip them first"
EXTRA_INPUTS = "ignores the inputs beyond those that the model has"
SETTINGS = "ignores scale, mean and stdev for an integer input"
LAYOUT = "fills every input as NHWC, and this one's shape could be NCHW"
STALE_EDGE = "leaves old bytes in the input's last row or column for an ROI of this size"
OVERHANG = "maps results back through the whole of an ROI that overhangs the image, so they shift"
KEPT_ROI = "keeps the ROI of a Normalization's first image for later ones; make a new one for each"
BARE_NAME = "has no built-in models; give the path of a file, such as /rom/NAME.tflite"
LOST_LABELS = "cuts a model's path at its first dot, and so misses its labels"
RAW_LABELS = "leaves \\r or a byte order mark on labels; save them as plain UTF-8 with LF"
UNREAD_LABELS = "cannot read labels that are not UTF-8"
PIXEL_BOXES = "takes a YOLO's boxes in pixels for fractions, and so loses them"
NOT_DEQUANTISED = "does not dequantise for MoveNet or the landmark models; they need float outputs"


def warn(fault: str) -> None:
    """Report a fault that the running script has just met."""
    if session := current():
        session.warn(f"OpenMV {session.stock}'s ml {fault}")
