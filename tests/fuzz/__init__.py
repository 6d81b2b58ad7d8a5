"""Fuzzing of everything that reads a user's file. `make fuzz` is the full campaign."""
