"""Evaluates an expression on a few arrays, and describes the result. It is valid MicroPython."""

from ulab import numpy as np


def text(value):
    if isinstance(value, np.ndarray):
        return chr(value.dtype) + text(value.tolist())
    if isinstance(value, (list, tuple)):
        return ("[%s]" if isinstance(value, list) else "(%s)") % " ".join(map(text, value))
    return "%.4g." % value if isinstance(value, float) else repr(value)


class Key:
    def __getitem__(self, key):
        return key


def slice(*limits):
    return Key()[:] if limits == (None,) else Key()[limits[0] : limits[1]]


def in_place(operator, a, b):
    scope = {"a": a, "b": b}
    exec("a %s= b" % operator, scope)
    return scope["a"], scope["a"] is a


def store(a, key, value):
    a[key] = value
    return a


def set_shape(a, shape):
    a.shape = shape
    return a


def sort(a, **options):
    return a.sort(**options), a


def probe(source):
    scope = dict(globals())
    scope["B"] = np.array([0, 5, 128, 250], dtype=np.uint8)
    scope["b"] = np.array([-128, -3, 7, 127], dtype=np.int8)
    scope["H"] = np.array([1, 300, 40000, 65535], dtype=np.uint16)
    scope["h"] = np.array([1000, -7, 7, -32768], dtype=np.int16)
    scope["f"] = np.array([-1.5, 0.5, 2.25, 4.0])
    scope["M"] = np.array([[3, -1, 2], [0, 6, 4]], dtype=np.int8)
    scope["m"] = scope["f"] > 0
    try:
        return text(eval(source, scope))
    except Exception as error:
        return type(error).__name__
