"""Cameras on stock MicroPython, where a driver gives bytes and a script makes an `ml.Frame`."""
