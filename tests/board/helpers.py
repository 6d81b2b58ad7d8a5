"""What the board tests share. Like them, it runs on MicroPython as well as on CPython."""

import struct

from ml import Tensor

GOLDEN = (__file__.rsplit("/", 1)[0] if "/" in __file__ else ".") + "/../golden/"


def golden(name):
    with open(GOLDEN + name) as file:
        # The M7 has no json module, and these files are Python too.
        return eval(file.read(), {"true": True, "false": False, "null": None})


def golden_bytes(name):
    with open(GOLDEN + name, "rb") as file:
        return file.read()


def golden_array(name):
    """The bytes of a .npy file's elements."""
    data = golden_bytes(name)
    return data[10 + data[8] + 256 * data[9] :]


class Holder:
    def __init__(self, **attributes):
        for name, value in attributes.items():
            setattr(self, name, value)


def floats(values, *shape):
    return Tensor(bytearray(struct.pack("%df" % len(values), *values)), shape, "f")


class raises:
    """`with raises(ValueError, "words", "more words"):` wants each in the error's message."""

    def __init__(self, kind, *words):
        self.kind, self.words = kind, words

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        assert kind, "no %s was raised" % self.kind.__name__
        if not issubclass(kind, self.kind):
            return False
        for word in self.words:
            assert word in str(error), "%r is not in %r" % (word, str(error))
        return True


class Random:
    """The same numbers on every platform."""

    def __init__(self, seed):
        self.state = seed

    def below(self, limit):
        self.state = (1664525 * self.state + 1013904223) & 0xFFFFFFFF
        return (self.state >> 8) % limit

    def bytes(self, count):
        return bytearray([self.below(251) for _ in range(count)])


def assert_close(got, recorded, slack=0, path="result"):
    """Compare a result with a recording: floats within 1e-4 relative, ints within `slack`."""
    if isinstance(recorded, dict):
        assert list(got.shape) == recorded["shape"], path
        got, recorded = got.tolist(), recorded["ndarray"]
    problem = "%s is %r, not %r" % (path, got, recorded)
    if isinstance(recorded, (list, tuple)):
        assert len(got) == len(recorded), problem
        for index in range(len(got)):
            assert_close(got[index], recorded[index], slack, "%s[%d]" % (path, index))
    elif isinstance(recorded, float):
        assert abs(got - recorded) <= 1e-4 * max(abs(recorded), 1), problem
    else:
        assert isinstance(got, int) and abs(got - recorded) <= slack, problem


def assert_same_detections(got, recorded, pixel):
    """Compare lists of detections per class, within what OpenMV's 22-bit floats leave open.

    Equal scores come in any order. An edge may differ by one `pixel` of the model's input, and
    then so may the scores that the box's overlap decays.
    """
    assert [len(each) for each in got] == [len(each) for each in recorded], (got, recorded)
    pairs = []
    for ours, theirs in zip(got, recorded):
        scores = [found[1] for found in ours]
        assert scores == sorted(scores, reverse=True)
        for found in ours:
            distances = [sum(abs(a - b) for a, b in zip(found[0], other[0])) for other in theirs]
            pairs.append((found, theirs[distances.index(min(distances))]))
    moved = [found[0] for found, twin in pairs if found[0] != list(twin[0])]
    for found, twin in pairs:
        assert isinstance(found, tuple) and isinstance(found[0], list)
        assert_close(found[0], twin[0], int(pixel) + 1)
        decayed_otherwise = any(_overlap(found[0], box) for box in moved)
        assert abs(found[1] - twin[1]) < (0.1 if decayed_otherwise else 1e-4), (found, twin)
        assert_close(found[2:], twin[2:])


def _overlap(a, b):
    return all(a[i] < b[i] + b[i + 2] and b[i] < a[i] + a[i + 2] for i in (0, 1))
