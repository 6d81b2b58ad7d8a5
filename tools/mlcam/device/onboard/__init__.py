"""MicroPython code that the commands send to a board. The PC reads it, and never imports it."""
