"""Makes an int8 model from a float one. Only `samples` imports without the extra `quantize`."""
