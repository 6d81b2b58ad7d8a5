"""The less usual operators that only move elements."""

import math

import numpy as np

from support.random_graphs.rare.base import Base


class Moves(Base):
    def tile(self, x, name):
        for _ in range(self.random.randint(1, 3)):
            times = [self.random.choice([1, 1, 1, 2, 3]) for _ in x.shape]
            x = self.emit(name, [x, times], self.like(x, np.multiply(x.shape, times)))
            x = self.reshaped(x, self.random.sample(x.shape, len(x.shape)))
            if math.prod(x.shape) > 2000:
                break
        return x

    def upsample(self, x, name):
        """Each side is repeated along a new axis, in the way of one converter or another."""
        for axis in (1, 2) if len(x.shape) == 4 else ():
            times, before, after = (
                self.random.randint(2, 3),
                x.shape[: axis + 1],
                x.shape[axis + 1 :],
            )
            shape = (*before[:-1], before[-1] * times, *after)
            if name == "GATHER":
                indices = np.repeat(range(before[-1]), times).tolist()
                x = self.emit(name, [x, indices], self.like(x, shape), "GatherOptions", axis=axis)
                continue
            y = self.like(x, (*before, times, *after))
            if name == "PACK":
                self.emit(name, [x] * times, y, "PackOptions", valuesCount=times, axis=axis + 1)
            else:
                x = self.reshaped(x, (*before, 1, *after))
            if name == "CONCATENATION":
                self.emit(name, [x] * times, y, "ConcatenationOptions", axis=axis + 1)
            elif name != "PACK":
                wanted = np.floor_divide(y.shape, x.shape) if name == "TILE" else np.array(y.shape)
                self.emit(name, [x, wanted.tolist()], y)
            x = self.reshaped(y, shape)
        return x if len(x.shape) == 4 else None

    def broadcast(self, x, name):
        if name == "ZEROS_LIKE":  # the reference's has no zero point
            x = self.emit("QUANTIZE", [x], self.value(x.shape, x.scale, 0))
            return self.binary(x, self.emit(name, [x], self.like(x, x.shape)), "MAXIMUM")
        shape = [2, *(self.random.randint(1, 3) if n == 1 else n for n in x.shape)][-4:]
        if name == "FILL":
            inputs = [shape, self.constant((), x.scale, x.zero_point)]
            return self.binary(x, self.emit(name, inputs, self.like(x, shape)), "ADD")
        return self.emit(name, [x, shape], self.like(x, shape))

    def reverse(self, x, name):
        axis = self.random.randrange(len(x.shape))
        return self.emit(name, [x, [axis]], self.like(x, x.shape), "ReverseV2Options")

    def pack(self, x, name):
        parts = [x, self.constant(x.shape, x.scale, x.zero_point), x][: self.random.randint(1, 3)]
        axis = self.random.randint(-len(x.shape) - 1, len(x.shape))
        y = self.like(x, np.stack([np.empty(x.shape)] * len(parts), axis).shape)
        return self.emit(name, parts, y, "PackOptions", valuesCount=len(parts), axis=axis)

    def pieces(self, x, name):
        axis, whole = self.axis_of(x), np.empty(x.shape)
        length = x.shape[axis]
        if length < 2 or len(x.shape) < 2:
            return None
        if name == "UNPACK":
            outputs = [self.like(x, whole.take(0, axis).shape) for _ in range(length)]
            self.emit(name, [x], outputs, "UnpackOptions", num=length, axis=axis)
        else:
            cuts = sorted(self.random.sample(range(1, length), min(2, length - 1)))
            outputs = [self.like(x, part.shape) for part in np.split(whole, cuts, axis)]
            sizes = [y.shape[axis] for y in outputs]
            sizes[self.random.randrange(len(sizes))] = -1
            inputs = [x, sizes, self.builder.constant(axis)]
            self.emit(name, inputs, outputs, "SplitVOptions", numSplits=len(sizes))
        self.results += [y.index for y in outputs[1:]]
        return outputs[0]

    def new_axes(self, x, name):
        keys = [self.random.choice([0, slice(1, None), slice(None, None, -2)]), None, ...]
        self.random.shuffle(keys)
        shape = np.empty(x.shape)[tuple(keys)].shape
        if 0 in shape:
            return None
        spans = [key if isinstance(key, slice) else slice(0, 1) for key in keys]
        bounds = [[s.start or 0 for s in spans], [s.stop or 0 for s in spans]]
        tests = {
            "beginMask": [span.start is None for span in spans],
            "endMask": [span.stop is None for span in spans],
            "shrinkAxisMask": [key == 0 for key in keys],
            "newAxisMask": [key is None for key in keys],
            "ellipsisMask": [key is ... for key in keys],
        }
        masks = {mask: int(np.dot(bits, [1, 2, 4])) for mask, bits in tests.items()}
        inputs = [x, *bounds, [span.step or 1 for span in spans]]
        return self.emit(name, inputs, self.like(x, shape), "StridedSliceOptions", **masks)

    def depth(self, x, name):
        side, (height, width, channels) = self.random.randint(2, 3), self.numbers.integers(1, 5, 3)
        wide, deep = (
            (2, height * side, width * side, channels),
            (2, height, width, channels * side**2),
        )
        before, after = (deep, wide) if name == "DEPTH_TO_SPACE" else (wide, deep)
        x, options = self.input(before), name.title().replace("_", "") + "Options"
        return self.emit(name, [x], self.like(x, after), options, blockSize=side)

    def batch(self, x, name):
        rank, batch = self.random.randint(1, 2), self.random.randint(1, 2)
        block, sides = self.numbers.integers(1, 4, rank), self.numbers.integers(5, 8, rank)
        margins = self.numbers.integers(0, 3, (rank, 2))
        wide = batch, *(block * sides - margins.sum(1)), 3
        many = batch * block.prod(), *sides, 3
        before, after = (wide, many) if name == "SPACE_TO_BATCH_ND" else (many, wide)
        x = self.input(before)
        return self.emit(name, [x, block.tolist(), margins.tolist()], self.like(x, after))

    def mirror(self, x, name):
        mode = self.random.randint(0, 1)
        pads = [[self.random.randint(0, min(n - 1 + mode, 2)) for _ in "12"] for n in x.shape]
        y = self.like(x, [n + sum(pair) for n, pair in zip(x.shape, pads)])
        return self.emit(name, [x, pads], y, "MirrorPadOptions", mode=mode)

    def indices(self, shape, lengths):
        """Constants, or else data: an input that is brought into range."""
        if self.chance(0.5):
            values = self.numbers.integers(0, lengths, shape)
            return self.builder.constant(values)
        self.inputs.append(self.builder.tensor(shape, "int32"))
        inputs = [self.inputs[-1], self.builder.constant(lengths)]
        return self.plain("FLOOR_MOD", inputs, shape, "int32")

    def gather(self, x, name):
        if self.chance(0.3):
            x = self.constant(x.shape, x.scale, x.zero_point)
        listed = self.random.choice([(1,), (2,), (5,), (2, 3)])
        if name == "GATHER_ND":
            rank = self.random.randint(1, len(x.shape))
            inputs = [x, self.indices((*listed, rank), x.shape[:rank])]
            return self.emit(name, inputs, self.like(x, listed + x.shape[rank:]))
        if name == "EMBEDDING_LOOKUP":
            inputs = [self.indices(listed[:1], x.shape[0]), x]
            return x.shape[1:] and self.emit(name, inputs, self.like(x, listed[:1] + x.shape[1:]))
        axis = self.random.randrange(len(x.shape))
        shared = self.random.randint(0, min(axis, 2))
        inputs = [x, self.indices(x.shape[:shared] + listed, x.shape[axis])]
        y = self.like(x, x.shape[:axis] + listed + x.shape[axis + 1 :])
        return self.emit(name, inputs, y, "GatherOptions", axis=axis, batchDims=shared)
