"""The less usual operators that compute, where that is alike for int8 and float32, or neither."""
