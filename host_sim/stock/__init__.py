"""`--stock`: OpenMV's own `ml` of a firmware version, faults and all.

The board package holds only the correct behaviour. Each run has a private copy of it, and this
puts the differences into that copy.
"""

from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

from host_sim.emulator.release import UP_TO_4_7, UP_TO_4_8
from host_sim.stock.hints import hint

if TYPE_CHECKING:
    from host_sim.emulator.session import Session

__all__ = ["hint", "install"]


def install(session: "Session") -> None:
    """Make a session's `ml` behave as the firmware's of version `session.stock`."""
    from host_sim.stock import boxes, detectors, firmware_4_7, firmware_4_8, model, normalization

    ml = session.load("ml")
    own = type("Normalization", (normalization.Normalization,), {})  # a script may change it
    ml.Normalization = session.load("ml.preprocessing").Normalization = own
    ml.Model = session.load("ml.model").Model = model.model_class(session, own)
    del ml.Tensor
    vars(ml)["__getattr__"] = partial(session.load("ml._platform").submodule, "ml")  # no Frame
    vars(ml).pop("Frame", None)
    ml.__all__ = ("Model", "Normalization")
    drawing = session.load("ml.utils.drawing")
    drawing.moved_inside = lambda corner, most_x: corner  # so the edges cut labels
    boxes.install(session)
    detectors.install(session)
    if session.stock in UP_TO_4_8:
        firmware_4_8.install(session)
    if session.stock in UP_TO_4_7:
        firmware_4_7.install(session)
    if session.stock == "4.5":
        session.files.root_is_boot_volume = True
    else:  # tf has become a second name for the built-in module
        tf = session.importer.modules["tf"] = ModuleType("tf")
        vars(tf).update(Model=session.load("uml").Model)
