# Written by tools/build_blobs.py, from host_sim/boards/cpus.py.

FAMILIES = "Cortex-M, rv32imc, Xtensa ESP32 or x86-64"

# Fastest first: the name, the first and last architecture that loads it, and its features.
TARGETS = (
    ("mve", 5, 8, 10),
    ("fpu", 5, 8, 6),
    ("m4", 5, 8, 2),
    ("m0", 4, 8, 0),
    ("rv32", 11, 11, 0),
    ("mac16", 10, 10, 20),
    ("xtensa", 10, 10, 0),
    ("avx2", 2, 2, 1),
    ("x64", 2, 2, 0),
)
