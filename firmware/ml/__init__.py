"""Run .tflite models on a MicroPython camera, with the API of OpenMV's ml."""

__version__ = "0.1.0"
