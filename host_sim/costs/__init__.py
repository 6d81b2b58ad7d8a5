"""Estimates how long an inference takes on a board, without running it. See docs/timing.md."""
