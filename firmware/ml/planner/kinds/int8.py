"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from collections import namedtuple

from ml.planner.steps import Kind

BLOB = "int8", 0x3AA568D
USUAL_BLOB = "int8_usual", 0x1F95D417
RARE_BLOB = "int8_rare", 0x18597611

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
MULTIPLIERS = Kind(BLOB, 1, 1, "", "table:", "count:i in_scale:I out_scale:I")
DEPTHWISE = Kind(
    USUAL_BLOB,
    0,
    3,
    "y:bB x:bB",
    "weights:bB factors: bias:i scratch:",
    (
        "window:iiiiHHHHHHHH out_channels:i out_step:i groups:i factor_count:i in_zero_point:h "
        "out_zero_point:h weight_zero_point:h slice:h limits:hh"
    ),
)
ADD_ROWS = Kind(
    USUAL_BLOB,
    1,
    10,
    "y:bB a:bB b:bB",
    "",
    "width:i channels:i b_channels:i sum:iiiiiiiiii limits:hh",
)
MAX_POOL = Kind(USUAL_BLOB, 2, 8, "y:bB x:bB", "scratch:", "window:iiiiHHHHHHHH limits:hh")
AVERAGE_POOL = Kind(USUAL_BLOB, 3, 8, "y:bB x:bB", "scratch:", "window:iiiiHHHHHHHH limits:hh")
MEAN = Kind(
    USUAL_BLOB,
    4,
    5,
    "y:bB x:bB",
    "scratch:",
    "count:i inner:i in_zero_point:h out_zero_point:h factor:ii",
)
SOFTMAX = Kind(USUAL_BLOB, 5, 60, "y:bB x:bB", "scratch:", "depth:i radius:i factor:ii")
QUANTIZE = Kind(USUAL_BLOB, 6, 25, "y:bB x:f", "", "count:i scale:I zero_point:i limits:hh")
DEQUANTIZE = Kind(USUAL_BLOB, 7, 25, "y:f x:bB", "", "count:i scale:I zero_point:i limits:hh")
TRANSPOSE_CONV = Kind(
    RARE_BLOB,
    0,
    6,
    "y:bB x:bB",
    "weights:bB factors: bias:i scratch:",
    (
        "window:iiiiHHHHHHHH out_channels:i out_step:i groups:i factor_count:i in_zero_point:h "
        "out_zero_point:h weight_zero_point:h slice:h limits:hh"
    ),
)
RESIZE_NEAREST = Kind(
    RARE_BLOB, 1, 8, "y:bB x:bB", "", "down:iiihh across:iiihh out_width:i channels:i"
)
RESIZE_BILINEAR = Kind(
    RARE_BLOB, 2, 20, "y:bB x:bB", "", "down:iiihh across:iiihh out_width:i channels:i"
)
RESCALE = Kind(
    RARE_BLOB,
    3,
    1,
    "",
    "y:bB x:bB",
    "in_zero_point:h out_zero_point:h is_unsigned:i positive:ii negative:ii limits:hh",
)
LOGISTIC = Kind(
    RARE_BLOB, 4, 1, "", "y:bB x:bB", "in_zero_point:h out_zero_point:h factor:ii radius:i"
)
TANH = Kind(
    RARE_BLOB, 5, 1, "", "y:bB x:bB", "in_zero_point:h out_zero_point:h factor:ii radius:i"
)
HARD_SWISH = Kind(
    RARE_BLOB, 6, 1, "", "y:bB x:bB", "in_zero_point:h out_zero_point:h to_output:ii to_gate:ii"
)
ADD = Kind(RARE_BLOB, 7, 50, "y:bB a:bB b:bB", "", "sum:iiiiiiiiii limits:hh rank:i axes:iiii*")
MUL = Kind(
    RARE_BLOB,
    8,
    20,
    "y:bB a:bB b:bB",
    "",
    "a_zero_point:h b_zero_point:h product:iiii limits:hh rank:i axes:iiii*",
)
PRELU = Kind(
    RARE_BLOB,
    9,
    20,
    "y:bB a:bB b:bB",
    "",
    "a_zero_point:h b_zero_point:h product:iiii positive:iiii rank:i axes:iiii*",
)
MAXIMUM = Kind(RARE_BLOB, 10, 12, "y:bB a:bB b:bB", "", "rank:i axes:iiii*")
MINIMUM = Kind(RARE_BLOB, 11, 12, "y:bB a:bB b:bB", "", "rank:i axes:iiii*")
