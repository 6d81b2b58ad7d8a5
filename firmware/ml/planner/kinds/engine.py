"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from collections import namedtuple

from ml.planner.steps import Kind

BLOB = "engine", 0x389046D

Window = namedtuple(
    "Window",
    (
        "in_height in_width in_channels out_width height width stride_y stride_x dilation_y "
        "dilation_x pad_top pad_left"
    ),
)
Axis = namedtuple("Axis", "length y a b")
FETCH = Kind(BLOB, 0, 1, "", "y:", "at:i size:i")
RAMP = Kind(BLOB, 1, 1, "", "y:", "")
FILL = Kind(BLOB, 2, 4, "y:", "", "value:I itemsize:h rank:h axes:iiii*")
COPY = Kind(BLOB, 3, 4, "y: a:", "", "itemsize:h rank:h axes:iiii*")
LOOK_UP = Kind(BLOB, 4, 3, "y:bB a:bB", "table:", "rank:i axes:iiii*")
