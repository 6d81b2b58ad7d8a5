"""Small libraries that OpenMV freezes into its firmware."""
