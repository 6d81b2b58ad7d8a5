"""Recognises the errors of a script that was written for another firmware."""

import re
import traceback
from typing import TYPE_CHECKING

from host_sim.emulator.release import OURS, UP_TO_4_7, UP_TO_4_8
from host_sim.emulator.scripts import chain

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

_FIELD = (
    r"\.(x|y|w|h|cxf?|cyf?|rect|area|pixels|density|code|count|rotation\w*|roundness|elongation"
    r"|([lab]_)?(mean|median|mode|stdev|min|max|lq|uq))\b"
)
_OLD_POSTPROCESSOR = r"\b(fomo|yolo_(v2|v5|v8|lc))_postprocess\b"
_OLD_TF = r"module 'tf' has no attribute|import name \w+ from tf\b"
_AFTER_4_7 = (
    r"no module named '(csi|ml\.postprocessing\.\w+)'|'ml\.(utils|postprocessing)' has no"
    r"|import name \w+ from ml\.(utils|postprocessing)|draw_predictions\(\) got"
)
_ONLY_OURS = (
    r"(attribute|import name|keyword argument) '?(Frame|Tensor|engine|input_layout|fit"
    r"|Classify|SSD|Segment|YoloV3|YoloPose|YoloEndToEnd|draw_mask)\b"
)


def hint(error: BaseException, session: "Session") -> str | None:
    """A line that suggests `--stock`, if a difference between versions is behind an error.

    Edge Impulse's scripts catch an error and raise their own, so the causes count too.
    """
    stock = session.stock
    version = next(filter(None, (_version_wanted(link, stock) for link in chain(error))), None)
    if version == "4.7" and "csi" in session.importer.modules:
        version = "4.8"  # the last with loose coordinates, and the first with csi
    elif version == "4.7" and stock is None and "tf" in session.importer.modules:
        version = "4.5"  # which takes the same arguments, and also has tf
    if version is None or version == (stock or OURS) or (version == "4.7" and stock in UP_TO_4_7):
        return None
    if version == OURS:
        return "only mlcam's own ml has that; leave out --stock"
    if version == "5.0":
        return "this script seems to need a firmware after 4.7; try --stock 5.0, or no --stock"
    if version == "4.5" and stock and not any(isinstance(link, OSError) for link in chain(error)):
        return "the tf API ended with firmware 4.5.5; try --stock 4.5, or no --stock"
    return f"this script seems to be written for OpenMV firmware {version}; try --stock {version}"


def _version_wanted(error: BaseException, stock: str | None) -> str | None:
    if version := vars(error).get("written_for"):
        return None if version == "5.0" and stock not in UP_TO_4_8 else version
    message = str(error)
    if isinstance(error, ImportError | AttributeError):
        if re.search(_OLD_POSTPROCESSOR, message):
            return "4.7"
        if stock and re.search(_OLD_TF, message):
            return "4.5"
    if stock and re.search(_ONLY_OURS, message):
        return OURS
    if stock in UP_TO_4_8 and re.search(_AFTER_4_7, message):
        return "5.0"
    if not isinstance(error, TypeError):
        return None
    lines = "\n".join(frame.line or "" for frame in traceback.extract_tb(error.__traceback__))
    if re.match(r"'(int|float|tuple)' object is not callable", message):
        return "4.7" if re.search(_FIELD + r"\(\)", lines) else None
    if stock in UP_TO_4_8 and "function" in message and re.search(_FIELD + r"(?!\()", lines):
        return "5.0"
    return None
