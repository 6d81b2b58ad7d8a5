"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from collections import namedtuple

from ml.planner.steps import Kind

BLOB = "float32", 0xAE031D5

Encoding = namedtuple("Encoding", "itemsize zero_point scale_count run")
Side = namedtuple("Side", "in_length step centres corners")
WIDEN = Kind(BLOB, 0, 8, "", "y:f weights:fHb scales:f", "encoding:hhii count:i")
CONV = Kind(
    BLOB,
    1,
    8,
    "y:f x:f",
    "weights:fHb scales:f bias:fH",
    (
        "encoding:hhii bias_itemsize:i window:iiiiHHHHHHHH out_channels:i out_step:i groups:i "
        "limits:hh"
    ),
)
DEPTHWISE = Kind(
    BLOB,
    2,
    8,
    "y:f x:f",
    "weights:fHb scales:f bias:fH",
    (
        "encoding:hhii bias_itemsize:i window:iiiiHHHHHHHH out_channels:i out_step:i groups:i "
        "limits:hh"
    ),
)
TRANSPOSE_CONV = Kind(
    BLOB,
    3,
    8,
    "y:f x:f",
    "weights:fHb scales:f bias:fH",
    (
        "encoding:hhii bias_itemsize:i window:iiiiHHHHHHHH out_channels:i out_step:i groups:i "
        "limits:hh"
    ),
)
MAX_POOL = Kind(BLOB, 4, 10, "y:f x:f", "", "window:iiiiHHHHHHHH limits:hh")
AVERAGE_POOL = Kind(BLOB, 5, 10, "y:f x:f", "", "window:iiiiHHHHHHHH limits:hh")
MEAN = Kind(BLOB, 6, 8, "y:f x:f", "", "count:i inner:i")
SOFTMAX = Kind(BLOB, 7, 100, "y:f x:f", "", "depth:i beta:I")
RESIZE_NEAREST = Kind(BLOB, 8, 8, "y:f x:f", "", "down:iIhh across:iIhh out_width:i channels:i")
RESIZE_BILINEAR = Kind(BLOB, 9, 50, "y:f x:f", "", "down:iIhh across:iIhh out_width:i channels:i")
RELU = Kind(BLOB, 10, 10, "y:f a:f", "", "alpha:I rank:i axes:iiii*")
RELU6 = Kind(BLOB, 11, 10, "y:f a:f", "", "alpha:I rank:i axes:iiii*")
LEAKY_RELU = Kind(BLOB, 12, 10, "y:f a:f", "", "alpha:I rank:i axes:iiii*")
HARD_SWISH = Kind(BLOB, 13, 40, "y:f a:f", "", "alpha:I rank:i axes:iiii*")
LOGISTIC = Kind(BLOB, 14, 100, "y:f a:f", "", "alpha:I rank:i axes:iiii*")
TANH = Kind(BLOB, 15, 100, "y:f a:f", "", "alpha:I rank:i axes:iiii*")
ADD = Kind(
    BLOB, 16, 12, "y:f a:fH b:fH", "", "a_itemsize:h b_itemsize:h limits:hh rank:i axes:iiii*"
)
SUB = Kind(
    BLOB, 17, 12, "y:f a:fH b:fH", "", "a_itemsize:h b_itemsize:h limits:hh rank:i axes:iiii*"
)
MUL = Kind(
    BLOB, 18, 12, "y:f a:fH b:fH", "", "a_itemsize:h b_itemsize:h limits:hh rank:i axes:iiii*"
)
PRELU = Kind(
    BLOB, 19, 12, "y:f a:fH b:fH", "", "a_itemsize:h b_itemsize:h limits:hh rank:i axes:iiii*"
)
MAXIMUM = Kind(
    BLOB, 20, 12, "y:f a:fH b:fH", "", "a_itemsize:h b_itemsize:h limits:hh rank:i axes:iiii*"
)
MINIMUM = Kind(
    BLOB, 21, 12, "y:f a:fH b:fH", "", "a_itemsize:h b_itemsize:h limits:hh rank:i axes:iiii*"
)
