"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from ml.planner.steps import Kind

BLOB = "sequence", 0x1B604E1

LOOP = Kind(BLOB, 0, 1, "", "record:i", "turns:i")
REPEAT = Kind(BLOB, 1, 1, "", "record:i", "")
MOVING_COPY = Kind(
    BLOB, 2, 4, "y: a:", "record:i", "turns:i y_move:i a_move:i itemsize:h rank:h axes:iiii*"
)
GATE = Kind(
    BLOB,
    3,
    3,
    "y:h",
    "x:b x_weights:b hidden:b hidden_weights:b bias:i",
    ("x_factor:ii hidden_factor:ii x_count:i hidden_count:i x_zero_point:h hidden_zero_point:h"),
)
CELL = Kind(
    BLOB,
    4,
    100,
    "",
    "hidden:b cell:h gates:h",
    (
        "units:i kept_factor:ii added_factor:ii hidden_factor:ii cell_limits:hh cell_shift:h "
        "hidden_zero_point:h"
    ),
)
