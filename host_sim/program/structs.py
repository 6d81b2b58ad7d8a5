"""Declares a little-endian C struct as a class whose annotations are its fields."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar, Self, get_args, get_origin, get_type_hints

WORD = 4


@dataclass(frozen=True)
class Scalar:
    """A number's type in C, and its letter in `struct`."""

    c_name: str
    layout: str


@dataclass(frozen=True)
class Array:
    """Marks a list's length. With none, it is the last field, and the one before it counts it."""

    length: int | None = None


Uint8 = Annotated[int, Scalar("uint8_t", "B")]
Int16 = Annotated[int, Scalar("int16_t", "h")]
Uint16 = Annotated[int, Scalar("uint16_t", "H")]
Int32 = Annotated[int, Scalar("int32_t", "i")]
Uint32 = Annotated[int, Scalar("uint32_t", "I")]
Float32 = Annotated[int, Scalar("float", "I")]  # Python handles a float as its bits


@dataclass(frozen=True)
class Field:
    """One field. `marks` are what its annotation says besides the type."""

    name: str
    type: "Scalar | type[Struct]"
    offset: int
    marks: tuple[object, ...]

    @property
    def array(self) -> Array | None:
        """Its length, if it is a list."""
        return next((mark for mark in self.marks if isinstance(mark, Array)), None)

    @property
    def layout(self) -> str:
        """Its letters in `struct`. A list that has no fixed length has none."""
        return self.type.layout * ((self.array.length or 0) if self.array else 1)


class Struct:
    """A subclass has its base's fields first. There is no padding: each must lie aligned."""

    fields: ClassVar[tuple[Field, ...]] = ()
    layout: ClassVar[str] = ""
    nbytes: ClassVar[int] = 0

    def __init_subclass__(cls) -> None:
        cls.fields, cls.layout, cls.nbytes = (), "", 0
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if get_origin(hint) is not ClassVar:
                field = _field(name, hint, cls.nbytes)
                if field.offset % min(_size(field.type.layout), WORD):
                    raise TypeError(f"{cls.__name__}.{name} is not aligned; reorder the fields")
                cls.fields += (field,)
                cls.layout += field.layout
                cls.nbytes = _size(cls.layout)
        if cls.nbytes % WORD:
            raise TypeError(f"{cls.__name__} must fill whole words; widen a field")

    @classmethod
    def unpack(cls, data: bytes | bytearray, at: int) -> Self:
        """The struct at an offset. Raises struct.error if the data ends too soon."""
        self = cls()
        previous = 0
        for field in cls.fields:
            count = (field.array.length or previous) if field.array else 1
            items = list(_items(field, data, at + field.offset, count))
            setattr(self, field.name, items if field.array else items[0])
            previous = items[0] if items and isinstance(items[0], int) else 0
        return self


def _field(name: str, hint: object, offset: int) -> Field:
    kind, *marks = get_args(hint) if get_origin(hint) is Annotated else (hint,)
    if get_origin(kind) is list:
        kind = _field(name, get_args(kind)[0], offset).type
    elif kind is int:
        kind = marks.pop(0)
    return Field(name, kind, offset, tuple(marks))


def _items(field: Field, data: bytes | bytearray, at: int, count: int) -> Iterator[int | Struct]:
    size = _size(field.type.layout)
    for start in range(at, at + count * size, size):
        if isinstance(field.type, Scalar):
            yield struct.unpack_from("<" + field.type.layout, data, start)[0]
        else:
            yield field.type.unpack(data, start)


def _size(layout: str) -> int:
    return struct.calcsize("<" + layout)
