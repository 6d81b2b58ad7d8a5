"""Prints a model's ten properties.

mlcam run examples/properties.py
"""

import ml

model = ml.Model("/rom/blazeface_front_128.tflite")

print("len:", model.len)  # bytes in the file
print("ram:", model.ram)  # bytes of working memory

# The rest have one item for each tensor. A real value is (stored - zero_point) * scale.
print("input_shape:", model.input_shape)
print("input_dtype:", model.input_dtype)
print("input_scale:", ", ".join("%.6f" % scale for scale in model.input_scale))
print("input_zero_point:", model.input_zero_point)
print("output_shape:", model.output_shape)
print("output_dtype:", model.output_dtype)
print("output_scale:", ", ".join("%.6f" % scale for scale in model.output_scale))
print("output_zero_point:", model.output_zero_point)
