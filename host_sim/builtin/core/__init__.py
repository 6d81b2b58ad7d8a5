"""The modules of MicroPython itself, which every board has."""
