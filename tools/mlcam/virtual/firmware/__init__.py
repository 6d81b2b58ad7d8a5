"""Runs inside the Unix port, and adds what a board has and that port lacks."""
