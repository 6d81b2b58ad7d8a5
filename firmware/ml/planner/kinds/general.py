"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from ml.planner.steps import Kind

BLOB = "general", 0x1FB2E1E1

CALCULATE = Kind(BLOB, 0, 50, "y: a: b:", "", "operation:h dtype:h rank:i axes:iiii*")
COMPARE = Kind(
    BLOB,
    1,
    50,
    "y: a: b:",
    "",
    (
        "operation:h dtype:h a_zero_point:h b_zero_point:h a_factor:ii b_factor:ii rank:i "
        "axes:iiii*"
    ),
)
COPY_WHERE = Kind(BLOB, 2, 10, "y: a: b:B", "", "itemsize:h rank:h axes:iiii*")
CAST = Kind(BLOB, 3, 40, "y: a:", "", "out_dtype:h dtype:h gives_bools:h rank:h axes:iiii*")
COUNT = Kind(BLOB, 4, 10, "", "y:", "dtype:i count:i start:i delta:i")
GATHER = Kind(
    BLOB, 5, 6, "y: x:", "indices:iq", "dtype:i count:i run_bytes:i sharing:i rank:i axes:iiii*"
)
REDUCE = Kind(BLOB, 6, 28, "y: x:", "", "count:i inner:i operation:i out_dtype:h dtype:h")
TOP_K = Kind(BLOB, 7, 10, "y:i x:", "", "depth:i count:i dtype:i")
SQUARED_DIFFERENCE = Kind(
    BLOB,
    8,
    60,
    "y: a: b:",
    "",
    (
        "a_zero_point:h b_zero_point:h a_factor:ii b_factor:ii out_zero_point:i factor:ii rank:i"
        " axes:iiii*"
    ),
)
DIVIDE = Kind(
    BLOB,
    9,
    200,
    "y: a: b:",
    "",
    "a_zero_point:h b_zero_point:h out_zero_point:i factor:ii limits:hh rank:i axes:iiii*",
)
INVERSE_ROOTS = Kind(BLOB, 10, 1, "", "y: x:", "in_zero_point:h out_zero_point:h factor:ii")
NORMALIZE = Kind(BLOB, 11, 60, "y: x:", "", "depth:i in_zero_point:i")
LOG_SOFTMAX = Kind(BLOB, 12, 200, "y: x:", "", "depth:i radius:i factor:ii")
MATRIX_PRODUCT = Kind(
    BLOB,
    13,
    6,
    "y:",
    "a: b:",
    (
        "width:i depth:i a_step:i b_step:i b_column_step:i a_zero_point:h b_zero_point:h "
        "out_zero_point:i factor:ii rank:i axes:iiii*"
    ),
)
