"""Loops and state: what recurrent and streaming models have."""
