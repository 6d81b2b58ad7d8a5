"""The operators on int8 tensors, with the arithmetic of TFLite Micro."""
