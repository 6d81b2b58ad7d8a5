"""Tries a model on pictures, as a camera would see them, and scores its answers."""
