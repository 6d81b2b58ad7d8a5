"""Recognises the errors of a script that was written for another firmware."""

import re
import traceback
from typing import TYPE_CHECKING

from host_sim.emulator.release import OURS

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

_FIELD = (
    r"\.(x|y|w|h|cxf?|cyf?|rect|area|pixels|density|code|count|rotation\w*|roundness|elongation"
    r"|([lab]_)?(mean|median|mode|stdev|min|max|lq|uq))\b"
)
_OLD_POSTPROCESSOR = r"\b(fomo|yolo_(v2|v5|v8|lc))_postprocess\b"
_AFTER_4_7 = (
    r"no module named '(csi|ml\.postprocessing\.\w+)'|'ml\.(utils|postprocessing)' has no"
    r"|import name \w+ from ml\.(utils|postprocessing)|draw_predictions\(\) got"
)
_ONLY_OURS = (
    r"(attribute|import name|keyword argument) '?(Frame|Tensor|Classify|engine|input_layout|fit)\b"
)


def hint(error: BaseException, session: "Session") -> str | None:
    """A line that suggests `--stock`, if a difference between versions is behind an error."""
    if isinstance(error, AttributeError) and re.match(r"tf\.(load|classify|detect)", str(error)):
        return "the tf API ended with firmware 4.5.5; export the script again, for ml.Model"
    version = _version_wanted(error, session.stock)
    if version is None or version == (session.stock or OURS):
        return None
    if version == OURS:
        return "only mlcam's own ml has that; leave out --stock"
    if version == "5.0":
        return "this script seems to need a firmware after 4.7; try --stock 5.0, or no --stock"
    return "this script seems to be written for OpenMV firmware 4.7; try --stock 4.7"


def _version_wanted(error: BaseException, stock: str | None) -> str | None:
    cause: BaseException | None = error
    while cause:  # Edge Impulse's scripts catch an error and raise their own
        if version := vars(cause).get("written_for"):
            return None if version == "5.0" and stock != "4.7" else version
        cause = cause.__context__
    message = str(error)
    if isinstance(error, ImportError | AttributeError) and re.search(_OLD_POSTPROCESSOR, message):
        return "4.7"
    if stock and re.search(_ONLY_OURS, message):
        return OURS
    if stock == "4.7" and re.search(_AFTER_4_7, message):
        return "5.0"
    if not isinstance(error, TypeError):
        return None
    lines = "\n".join(frame.line or "" for frame in traceback.extract_tb(error.__traceback__))
    if re.match(r"'(int|float|tuple)' object is not callable", message):
        return "4.7" if re.search(_FIELD + r"\(\)", lines) else None
    if stock == "4.7" and "function" in message and re.search(_FIELD + r"(?!\()", lines):
        return "5.0"
    return None
