"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from collections import namedtuple

from ml.planner.steps import Kind

BLOB = "maths", 0xA9D5237

Slide = namedtuple("Slide", "in_length out_length size stride dilation padding")
UNARY = Kind(BLOB, 0, 100, "y:f a:f", "", "operation:h approximates:h rank:i axes:iiii*")
TABULATE = Kind(
    BLOB,
    1,
    1,
    "",
    "y: x:",
    "operation:h approximates:h in_zero_point:h out_zero_point:h in_scale:I out_scale:I",
)
BINARY = Kind(BLOB, 2, 60, "y: a: b:", "", "operation:i limits:hh rank:i axes:iiii*")
TOTAL = Kind(BLOB, 3, 8, "y:f x:f", "", "count:i inner:i operation:i")
RUNNING_SUM = Kind(BLOB, 4, 8, "y:f x:f", "", "count:i inner:i is_exclusive:h is_reversed:h")
NORMALIZE = Kind(BLOB, 5, 60, "y: x:", "", "depth:i")
LOG_SOFTMAX = Kind(BLOB, 6, 100, "y: x:", "", "depth:i")
MATRIX_PRODUCT = Kind(
    BLOB,
    7,
    10,
    "y:",
    "a: b:",
    "width:i depth:i a_step:i b_step:i b_column_step:i rank:i axes:iiii*",
)
LOCAL_RESPONSE = Kind(BLOB, 8, 200, "y: x:", "", "depth:i radius:i bias:I alpha:I beta:I")
CONV3D = Kind(
    BLOB,
    9,
    10,
    "y:f",
    "x: weights: bias:f",
    "deep:iiiiii down:iiiiii across:iiiiii in_channels:i out_channels:i limits:hh",
)
