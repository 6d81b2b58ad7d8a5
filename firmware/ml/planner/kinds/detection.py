"""Made by tools/generate_steps.py from host_sim/program. Do not edit."""

from ml.planner.steps import Kind

BLOB = "detection", 0x546D6AF

DETECT = Kind(
    BLOB,
    0,
    20,
    "",
    "boxes:f classes:f scores:f found:f codes:f predictions:f anchors:f scratch:",
    (
        "count:i code_size:i score_size:i class_count:i most:i most_per_class:i listed:i "
        "least_score:I most_overlap:I y_scale:I x_scale:I height_scale:I width_scale:I"
    ),
)
