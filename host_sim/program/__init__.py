"""The format of a program's steps, written once, and the verifier that checks any program.

`tools/generate_steps.py` makes the C headers and the planner's tables from these declarations.
"""
