"""The virtual board of `mlcam serve`: the Unix port of MicroPython, made to act as a board."""
