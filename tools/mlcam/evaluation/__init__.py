"""Scores a model on a set of pictures, against their truth or against another model."""
