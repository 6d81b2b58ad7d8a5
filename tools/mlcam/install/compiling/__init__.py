"""What is compiled for a board: the ml package, and models for an NPU."""
