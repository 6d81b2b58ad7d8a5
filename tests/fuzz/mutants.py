"""Structure-aware mutation of a .tflite file.

Numbers are changed where they lie, and a list that changes length moves to the end of the file.
That is a hundred times quicker than building the file again.
"""

import math
import re
import struct
from ast import literal_eval

from fuzz.damage import damaged
from fuzz.seeds import float_bits
from ml import tflite
from ml.planner.lowering import Lowering
from ml.planner.operators import OPERATORS
from ml.planner.ops.rare import RARE_OPERATORS
from ml.source import Source

EDGES = [0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 127, 128, 255, 256, 32767, 32768, 65535, 65536]
EDGES += [2**30 - 1, 2**30, 2**31 - 1, -1, -2, -3, -128, -129, -32768, -(2**30), -(2**31)]
LENGTHS = [1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 31, 33, 65, 257]
ODD_FLOATS = [0, 1, 0x7FFFFF, 0x800000, 0x7F7FFFFF]  # zero, and the least and greatest
ODD_FLOATS += map(float_bits, [math.inf, math.nan, -0.0, -1, 1, 1 / 256])

# What changes the meaning of a file, and what breaks its structure.
MEANING = (
    "dimension every_dimension every_dimension every_dimension shape scale scale scale scale "
    "zero_point zero_point option option option option constant constant operand operands "
    "edges code code tensor_field tensor_field weights scales custom_option"
).split()
STRUCTURE = "link link length vtable field field noise".split()

_MOST_APPENDED = 1 << 16
_ITEMSIZES = {tflite.INT32: 4, tflite.INT64: 8, tflite.BOOL: 1}
_TYPES = [0, 0, 1, 2, 2, 3, 4, 4, 6, 7, 9, 9, 13]  # floats, integers, bool, and a resource
_CODES = [key for key in OPERATORS | RARE_OPERATORS if isinstance(key, int)]


def mutant(seed, random, mutations):
    """The seed's bytes after one to three of these mutations."""
    file = _Mutant(seed, random)
    for name in random.choices(mutations, k=random.choice([1, 1, 2, 3])):
        getattr(file, name)()
    return damaged(file.data, random) if file.is_noisy else bytes(file.data)


def mended(seed, data, random):
    """Give tensors the shapes that our engine asks for, so that odd options reach the kernels."""
    file = _Mutant(seed, random, data)
    for _ in range(4):
        try:
            graph = tflite.read(Source.of(file.data[:]))
            Lowering(graph, False).lower()
            break
        except ValueError as error:
            asked = re.match(r"operator (\d+) .* the shape (.*), not (\(.*?\));", str(error))
        if not asked or len(graph.tensors) != seed.graphs[0].vector(0)[1]:
            break
        operator = graph.operators[int(asked[1])]
        for index in operator.outputs + operator.inputs:
            if graph.tensors[index].shape == literal_eval(asked[3]):
                file.reshape(seed.tensors[index], literal_eval(asked[2]))
                break
    return bytes(file.data)


class _Mutant:
    def __init__(self, seed, random, data=None):
        self.seed, self.random, self.pick = seed, random, random.choice
        self.data = bytearray(data or seed.data)
        self.is_noisy = False

    def put(self, at, value, size=4):
        if at:
            self.data[at : at + size] = (value % (1 << 8 * size)).to_bytes(size, "little")

    def get(self, at):
        return struct.unpack_from("<i", self.data, at)[0]

    def replace(self, link, count, items):
        """Point an offset at a new vector."""
        if link:
            self.data += bytes(-(len(self.data) + 4) % 16)
            self.put(link, len(self.data) - link)
            self.data += struct.pack("<I", count) + items + bytes(4)

    def replace_ints(self, link, values):
        items = struct.pack(f"<{len(values)}I", *[value % 2**32 for value in values])
        self.replace(link, len(values), items)

    def odd(self, value):
        return self.pick([value + 1, value - 1, 2 * value, *self.random.choices(EDGES, k=3)])

    def item(self, table, field, size=4):
        """The place of any item of a vector, or 0."""
        at, count = table.vector(field, size) if table else (0, 0)
        return count and at + size * self.random.randrange(count)

    def buffer(self, tensor):
        return self.seed.buffers[tensor.scalar(2, "I")]

    def reshape(self, tensor, shape):
        """A constant also gets the data, and the scales, that its new shape needs."""
        old = tensor.ints(0, 8, "")
        self.replace_ints(tensor.where(0), shape)
        nbytes = self.buffer(tensor).vector(0, 1)[1]
        needed = nbytes and nbytes // math.prod(old) * math.prod(shape)
        if nbytes < needed < _MOST_APPENDED:
            self.replace(self.buffer(tensor).where(0), needed, self.random.randbytes(needed))
        quantization = tensor.table(4)
        if quantization and quantization.vector(2)[1] > 1 and len(shape) == len(old):
            self.rescale(quantization, shape[quantization.scalar(6, "i")])

    def rescale(self, quantization, count):
        if 0 <= count < _MOST_APPENDED // 8:
            first = self.get(quantization.vector(2)[0])
            self.replace_ints(quantization.where(2), [first + 999 * i for i in range(count)])
            self.replace(quantization.where(3), count, bytes(8 * count))

    # Meaning.

    def dimension(self):
        tensor = self.pick(self.seed.tensors)
        if shape := list(tensor.ints(0, 8, "")):
            axis = self.random.randrange(len(shape))
            shape[axis] = self.pick([self.odd(shape[axis]), self.pick(LENGTHS)])
            self.reshape(tensor, shape)

    def every_dimension(self):
        """One length becomes another wherever it stands, which often leaves the model valid."""
        old = self.pick(self.pick(self.seed.tensors).ints(0, 8, "") or [1])
        new = self.pick(self.pick([LENGTHS, LENGTHS, EDGES]))
        for tensor in self.seed.tensors:
            shape = tensor.ints(0, 8, "")
            if old in shape:
                self.reshape(tensor, [new if length == old else length for length in shape])

    def shape(self):
        tensor = self.pick(self.seed.tensors)
        shape = list(tensor.ints(0, 8, ""))
        ones = [1] * self.pick([1, 2, 4, 8])
        choices = [[], shape[1:], shape[::-1], ones + shape, shape + ones, [math.prod(shape)], [0]]
        new = self.pick(choices)
        for other in self.pick([[tensor], self.seed.tensors]):
            if list(other.ints(0, 8, "")) == shape:
                self.reshape(other, new)

    def scale(self):
        if at := self.item(self.pick(self.seed.tensors).table(4), 2):
            nearby = self.get(at) + (self.random.randint(-40, 40) << 23)
            anything = self.random.getrandbits(31)
            self.put(at, self.pick([nearby, nearby, anything, self.pick(ODD_FLOATS)]))

    def scales(self):
        quantization = self.pick(self.seed.tensors).table(4)
        if self.item(quantization, 2):
            self.rescale(quantization, self.pick([0, *LENGTHS]))
            self.put(quantization.where(6), self.pick([0, 0, 1, 3, 4, -1]))

    def zero_point(self):
        at = self.item(self.pick(self.seed.tensors).table(4), 3, 8)
        self.put(at, self.pick([-128, 127, 0, 255, self.pick(EDGES), 1 << 62]), 8)

    def option(self):
        operator = self.pick(self.seed.operators)
        options = operator.table(4)
        if not (options and any(options.fields)) or self.random.random() < 0.05:
            return self.put(operator.where(3), self.random.randrange(130), 1)
        offset = self.pick([each for each in options.fields if each])
        at = options.at + offset
        if at % 4 or any(offset < other < offset + 4 for other in options.fields):
            self.put(at, self.pick([0, 1, 1, 2, 3, 4, 5, 255]), 1)
        else:
            exponent = self.random.getrandbits(9) << 23
            values = [self.pick(LENGTHS), self.odd(self.get(at)), self.pick(ODD_FLOATS), exponent]
            self.put(at, self.random.choices(values, [4, 4, 1, 1])[0])

    def constant(self):
        """An element of a list of axes, sizes, bounds, indices or paddings, or of a bias."""
        lists = [each for each in self.seed.tensors if each.scalar(1, "B") in _ITEMSIZES]
        if lists := [each for each in lists if self.buffer(each).vector(0, 1)[1]]:
            tensor = self.pick(lists)
            size, (at, nbytes) = (
                _ITEMSIZES[tensor.scalar(1, "B")],
                self.buffer(tensor).vector(0, 1),
            )
            at += size * self.random.randrange(nbytes // size)
            value = self.odd(int.from_bytes(self.data[at : at + size], "little", signed=True))
            self.put(at, value << self.pick([0, 0, 0, 32 * (size == 8)]), size)

    def custom_option(self):
        """A byte of a FlexBuffer."""
        if places := [at for each in self.seed.operators if (at := self.item(each, 5, 1))]:
            self.put(self.pick(places), self.pick(EDGES), self.pick([1, 1, 1, 4]))
        else:
            self.option()

    def weights(self):
        """The extremes, at which a sum overflows, and floats that are no numbers."""
        at, nbytes = self.pick(self.seed.buffers).vector(0, 1)
        pattern = self.pick([0x7F7F7F7F, 0x80808080, 2**31 - 1, 2**31, 2**32 - 1, *ODD_FLOATS[:6]])
        pattern = pattern.to_bytes(4, "little")
        self.data[at : at + nbytes] = (pattern * nbytes)[:nbytes]

    def index(self, table):
        """Of a tensor, for this operator or graph."""
        count = self.seed.owners.get(table, table).vector(0)[1]
        return self.pick([*self.random.choices(range(count), k=6), -1, self.odd(count)])

    def operand(self):
        """This also makes cycles, and tensors that are written twice."""
        operator = self.pick(self.seed.operators)
        self.put(self.item(operator, self.pick([1, 1, 2])), self.index(operator))

    def operands(self, table=None):
        table, field = table or self.pick(self.seed.operators), self.pick([1, 1, 2])
        old, extra = list(table.ints(field, 99, "")), [self.index(table)]
        choices = [[], old[:-1], old[1:], old + extra, extra + old, old * 2, old[::-1], extra]
        self.replace_ints(table.where(field), self.pick(choices))

    def edges(self):
        self.operands(self.pick(self.seed.graphs))

    def code(self):
        table = self.pick(self.seed.codes)
        code = self.pick([self.pick(_CODES), self.random.randrange(-1, 210)])
        self.put(table.where(0), min(code, 127), 1)
        self.put(table.where(3), code)
        if self.random.random() < 0.3:  # with no options, which would be another operator's
            operator = self.pick(self.seed.operators)
            self.put(operator.at - self.get(operator.at) + 12, 0, 2)

    def tensor_field(self):
        tensor, way = self.pick(self.seed.tensors), self.random.randrange(5)
        if way < 2:
            kind = self.pick([*_TYPES, self.random.randrange(25)])
            for other in self.seed.tensors if way else [tensor]:
                if other.scalar(1, "B") == tensor.scalar(1, "B"):
                    self.put(other.where(1), kind, 1)
        elif way < 4:
            self.put(tensor.where(2), self.random.randint(0, len(self.seed.buffers)))
        else:
            self.put(tensor.where(5), 1, 1)  # a variable

    # Structure.

    def link(self):
        """Point at another table or vector, at a parent, at itself, or out of the file."""
        link, other = self.pick(self.seed.links), self.pick(self.seed.links)
        target = other + struct.unpack_from("<I", self.seed.data, other)[0]
        ends = len(self.data) - self.random.randrange(9)
        offset = self.pick([target - link, target - link, other - link, ends - link, self.odd(0)])
        self.data[link : link + 4] = struct.pack("<I", offset % 2**32)

    def length(self):
        """A vector's length, or a table's way to its fields."""
        link = self.pick(self.seed.links)
        at = link + struct.unpack_from("<I", self.seed.data, link)[0]
        self.put(at, self.odd(self.get(at)))

    def vtable(self):
        table = self.pick(self.seed.tables)
        vtable = table.at - struct.unpack_from("<i", self.seed.data, table.at)[0]
        entry = vtable + 2 * self.random.randrange(len(table.fields) + 2)
        self.put(entry, self.pick([0, 0, self.pick(table.fields or [4]), self.odd(8)]), 2)

    def field(self):
        table = self.pick(self.seed.tables)
        self.put(table.where(self.random.randrange(len(table.fields) + 1)), self.odd(0))

    def noise(self):
        self.is_noisy = True
