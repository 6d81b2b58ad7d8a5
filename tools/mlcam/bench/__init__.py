"""An emulated CPU, which counts the instructions of an inference."""
