"""The operators that move elements."""

import math

from support.random_graphs.grower import Grower


class Moves(Grower):
    def pad(self, x, pads=None):
        pads = pads or [[self.random.choice([0, 0, 1, 2]) for _ in "12"] for _ in x.shape]
        y = self.like(x, [n + sum(pair) for n, pair in zip(x.shape, pads)])
        if self.chance(0.7):
            return self.emit("PAD", [x, pads], y)
        return self.emit("PADV2", [x, pads, self.constant([1], x.scale, x.zero_point)], y)

    def concatenation(self, x):
        axis = self.random.choice([-1, self.random.randrange(len(x.shape))])
        others = [y for y in self.values if _without(y.shape, axis) == _without(x.shape, axis)]
        parts = [x]
        for y in self.random.choices(others, k=self.random.randint(1, 2)):
            same = (y.scale, y.zero_point) == (x.scale, x.zero_point)
            parts.append(y if same else self.emit("QUANTIZE", [y], self.like(x, y.shape)))
        if self.chance(0.2):
            parts.append(self.constant(x.shape, x.scale, x.zero_point))
        self.random.shuffle(parts)
        shape = list(x.shape)
        shape[axis] = sum(part.shape[axis] for part in parts)
        return self.emit(
            "CONCATENATION", parts, self.like(x, shape), "ConcatenationOptions", axis=axis
        )

    def split(self, x):
        axis = self.random.choice([-1, self.random.randrange(len(x.shape))])
        count = self.random.choice([n for n in (1, 2, 2, 3, 4) if x.shape[axis] % n == 0])
        shape = list(x.shape)
        shape[axis] //= count
        outputs = [self.like(x, shape) for _ in range(count)]
        return self.emit(
            "SPLIT", [self.builder.constant(axis), x], outputs, "SplitOptions", numSplits=count
        )

    def slice(self, x):
        begins = [self.random.randrange(n) * self.chance(0.5) for n in x.shape]
        rests = [n - begin for n, begin in zip(x.shape, begins)]
        sizes = [self.random.choice([-1, n, self.random.randint(1, n)]) for n in rests]
        y = self.like(x, [n if size < 0 else size for n, size in zip(rests, sizes)])
        return self.emit("SLICE", [x, begins, sizes], y)

    def strided_slice(self, x):
        masks = {"beginMask": 0, "endMask": 0, "shrinkAxisMask": 0}
        bounds, shape = [], []
        for axis, n in enumerate(x.shape):
            begin, end = self.random.randint(-n - 2, n + 2), self.random.randint(-n - 2, n + 2)
            stride = self.random.choice([1, 1, 1, 2, 3, -1, -2])
            if axis and self.chance(0.1):
                masks["shrinkAxisMask"] |= 1 << axis
                begin = self.random.randrange(-n, n)
                bounds.append((begin, begin + 1, 1))
                continue
            no_begin, no_end = self.chance(0.6), self.chance(0.6)
            masks["beginMask"] |= no_begin << axis
            masks["endMask"] |= no_end << axis
            bounds.append((begin, end, stride))
            shape.append(
                len(range(n)[None if no_begin else begin : None if no_end else end : stride])
            )
        if not all(shape):
            return None
        inputs = [x, *map(list, zip(*bounds))]
        return self.emit(
            "STRIDED_SLICE", inputs, self.like(x, shape), "StridedSliceOptions", **masks
        )

    def transpose(self, x):
        axes = self.random.sample(range(len(x.shape)), len(x.shape))
        return self.emit("TRANSPOSE", [x, axes], self.like(x, [x.shape[axis] for axis in axes]))

    def reshape(self, x):
        if len(x.shape) < 4 and self.chance(0.5):
            axis = self.random.randint(0, len(x.shape))
            y = self.like(x, (*x.shape[:axis], 1, *x.shape[axis:]))
            return self.emit("EXPAND_DIMS", [x, [axis]], y)
        if 1 in x.shape and max(x.shape) > 1 and self.chance(0.3):
            y = self.like(x, [n for n in x.shape if n > 1])
            return self.emit("SQUEEZE", [x], y, "SqueezeOptions")
        shape = self.random.sample(x.shape, len(x.shape))
        if self.chance(0.5):
            shape = [x.shape[0], math.prod(x.shape[1:])]
            return self.emit("RESHAPE", [x, self.flattened(x)], self.like(x, shape))
        return self.emit("RESHAPE", [x, shape], self.like(x, shape))

    def flattened(self, x):
        """(batch, the rest), worked out from x as Keras does it."""
        whole, batch, packed = (self.builder.tensor(s, "int32") for s in ([len(x.shape)], [], [2]))
        bounds = [self.builder.constant([n]) for n in (0, 1, 1)]
        rest, operator = self.builder.constant(math.prod(x.shape[1:])), self.builder.operator
        operator("SHAPE", [x.index], [whole], "ShapeOptions", outType=2)
        operator(
            "STRIDED_SLICE", [whole, *bounds], [batch], "StridedSliceOptions", shrinkAxisMask=1
        )
        operator("PACK", [batch, rest], [packed], "PackOptions", valuesCount=2)
        return packed

    def resize(self, x):
        if len(x.shape) != 4:
            return None
        sides = [
            self.random.choice([2 * n, self.random.randint(1, 2 * n + 3)]) for n in x.shape[1:3]
        ]
        y = self.like(x, (x.shape[0], *sides, x.shape[3]))
        flags = self.random.choice([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
        name = self.random.choice(["RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"])
        return self.emit(name, [x, sides], y, name.title().replace("_", "") + "Options", **flags)


def _without(shape, axis):
    return len(shape), [n for i, n in enumerate(shape) if i != axis % len(shape)]
