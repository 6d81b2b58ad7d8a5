"""Damage that knows nothing of a format."""


def damaged(data, random, words=()):
    """`data` with a few bytes changed, cut, repeated or lost. `words` are worth inserting."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 4])):
        # Headers come first, and matter most.
        at = random.randint(0, min(len(data), random.choice([64, len(data)])))
        span = slice(at, at + random.choice([1, 1, 2, 4, 16]))
        way = random.randrange(8 if words else 6)
        if way == 0:
            del data[at:]
        elif way == 1:
            del data[span]
        elif way == 2:
            data[at:at] = data[span] * random.choice([1, 2, 100])
        elif way == 3:
            data[span] = bytes([random.choice(b"\0\1\x7f\x80\xff")]) * len(data[span])
        elif way == 4:
            data[span] = random.randbytes(len(data[span]))
        elif way == 5 and at < len(data):
            data[at] ^= 1 << random.randrange(8)
        elif way > 5:
            data[span if way == 6 else slice(at, at)] = random.choice(words)
    return bytes(data)
