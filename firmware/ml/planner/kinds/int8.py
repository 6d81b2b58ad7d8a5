"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from collections import namedtuple

from ml.planner.steps import Kind

BLOB = "int8", 0x551C395

Sum = namedtuple(
    "Sum", "a_zero_point a_factor b_zero_point b_factor out_zero_point out_factor subtracts"
)
Side = namedtuple("Side", "in_length step bits centres corners")
Gain = namedtuple("Gain", "left multiplier nudge right")
CONV = Kind(
    BLOB,
    0,
    1,
    "y:bB x:bB",
    "weights:bB factors: bias:i scratch:",
    (
        "window:iiiiHHHHHHHH out_channels:i out_step:i groups:i factor_count:i in_zero_point:h "
        "out_zero_point:h weight_zero_point:h slice:h limits:hh"
    ),
)
DEPTHWISE = Kind(
    BLOB,
    1,
    3,
    "y:bB x:bB",
    "weights:bB factors: bias:i scratch:",
    (
        "window:iiiiHHHHHHHH out_channels:i out_step:i groups:i factor_count:i in_zero_point:h "
        "out_zero_point:h weight_zero_point:h slice:h limits:hh"
    ),
)
TRANSPOSE_CONV = Kind(
    BLOB,
    2,
    6,
    "y:bB x:bB",
    "weights:bB factors: bias:i scratch:",
    (
        "window:iiiiHHHHHHHH out_channels:i out_step:i groups:i factor_count:i in_zero_point:h "
        "out_zero_point:h weight_zero_point:h slice:h limits:hh"
    ),
)
MULTIPLIERS = Kind(BLOB, 3, 1, "", "table:", "count:i in_scale:I out_scale:I")
ADD_ROWS = Kind(
    BLOB, 4, 10, "y:bB a:bB b:bB", "", "width:i channels:i b_channels:i sum:iiiiiiiiii limits:hh"
)
MAX_POOL = Kind(BLOB, 5, 8, "y:bB x:bB", "scratch:", "window:iiiiHHHHHHHH limits:hh")
AVERAGE_POOL = Kind(BLOB, 6, 8, "y:bB x:bB", "scratch:", "window:iiiiHHHHHHHH limits:hh")
MEAN = Kind(
    BLOB,
    7,
    5,
    "y:bB x:bB",
    "scratch:",
    "count:i inner:i in_zero_point:h out_zero_point:h factor:ii",
)
SOFTMAX = Kind(BLOB, 8, 60, "y:bB x:bB", "scratch:", "depth:i radius:i factor:ii")
RESIZE_NEAREST = Kind(
    BLOB, 9, 8, "y:bB x:bB", "", "down:iiihh across:iiihh out_width:i channels:i"
)
RESIZE_BILINEAR = Kind(
    BLOB, 10, 20, "y:bB x:bB", "", "down:iiihh across:iiihh out_width:i channels:i"
)
QUANTIZE = Kind(BLOB, 11, 25, "y:bB x:f", "", "count:i scale:I zero_point:i limits:hh")
DEQUANTIZE = Kind(BLOB, 12, 25, "y:f x:bB", "", "count:i scale:I zero_point:i limits:hh")
RESCALE = Kind(
    BLOB,
    13,
    1,
    "",
    "y:bB x:bB",
    "in_zero_point:h out_zero_point:h is_unsigned:i positive:ii negative:ii limits:hh",
)
LOGISTIC = Kind(
    BLOB, 14, 1, "", "y:bB x:bB", "in_zero_point:h out_zero_point:h factor:ii radius:i"
)
TANH = Kind(BLOB, 15, 1, "", "y:bB x:bB", "in_zero_point:h out_zero_point:h factor:ii radius:i")
HARD_SWISH = Kind(
    BLOB, 16, 1, "", "y:bB x:bB", "in_zero_point:h out_zero_point:h to_output:ii to_gate:ii"
)
ADD = Kind(BLOB, 17, 50, "y:bB a:bB b:bB", "", "sum:iiiiiiiiii limits:hh rank:i axes:iiii*")
MUL = Kind(
    BLOB,
    18,
    20,
    "y:bB a:bB b:bB",
    "",
    "a_zero_point:h b_zero_point:h product:iiii limits:hh rank:i axes:iiii*",
)
PRELU = Kind(
    BLOB,
    19,
    20,
    "y:bB a:bB b:bB",
    "",
    "a_zero_point:h b_zero_point:h product:iiii positive:iiii rank:i axes:iiii*",
)
MAXIMUM = Kind(BLOB, 20, 12, "y:bB a:bB b:bB", "", "rank:i axes:iiii*")
MINIMUM = Kind(BLOB, 21, 12, "y:bB a:bB b:bB", "", "rank:i axes:iiii*")
