"""Bootloaders, and the images that they take."""
