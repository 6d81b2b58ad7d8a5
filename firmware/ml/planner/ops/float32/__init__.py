"""The operators on float32 tensors. A module is named as its twin in `int8`."""
