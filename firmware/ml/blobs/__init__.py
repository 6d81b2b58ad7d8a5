# Written by tools/build_blobs.py, from host_sim/boards/cpus.py.

FAMILIES = "Cortex-M, rv32imc, Xtensa ESP32 or x86-64"

# Fastest first: the name, the first and last architecture that loads it, its features, and the
# blobs that have such a build, unless all have.
TARGETS = (
    ("mve", 5, 8, 10, "int8 int8_usual int8_rare imaging"),
    ("fpu", 5, 8, 6, "detection float32 maths postprocess"),
    ("m4", 5, 8, 2, ""),
    ("m0", 4, 8, 0, ""),
    ("rv32", 11, 11, 0, ""),
    ("mac16", 10, 10, 20, "int8 int8_usual int8_rare detection float32 maths postprocess"),
    ("xtensa", 10, 10, 0, ""),
    ("avx2", 2, 2, 1, ""),
    ("x64", 2, 2, 0, ""),
)
