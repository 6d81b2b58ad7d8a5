"""The packets of MQTT 3.1.1, for the script's client and for the broker that answers it."""

from enum import IntEnum
from typing import NamedTuple

NUMBER_BYTES = 2  # of a packet's id, or a string's length

_MORE = 0x80  # in a byte of a packet's length: another follows
_LENGTH_BITS = 7
_FLAG_BITS = 4
_QOS_MASK = 0b11


class Kind(IntEnum):
    """What a packet is, in the upper half of its first byte."""

    CONNECT = 1
    CONNACK = 2
    PUBLISH = 3
    PUBACK = 4
    SUBSCRIBE = 8
    SUBACK = 9
    UNSUBSCRIBE = 10
    UNSUBACK = 11
    PINGREQ = 12
    PINGRESP = 13
    DISCONNECT = 14


class Packet(NamedTuple):
    """A packet, without the length that comes before its body."""

    kind: int
    body: bytes = b""
    flags: int = 0

    def encode(self) -> bytes:
        """The bytes to send."""
        header, length = [self.kind << _FLAG_BITS | self.flags], len(self.body)
        while length >= _MORE:
            header.append(length % _MORE | _MORE)
            length >>= _LENGTH_BITS
        return bytes([*header, length]) + self.body


def take_packet(received: bytearray) -> Packet | None:
    """Remove the first packet, if all of it has come."""
    length = 0
    for place, byte in enumerate(received[1:5]):
        length |= byte % _MORE << place * _LENGTH_BITS
        if byte < _MORE:
            start = place + 2
            if len(received) < start + length:
                return None
            kind, flags = divmod(received[0], 1 << _FLAG_BITS)
            body = bytes(received[start : start + length])
            del received[: start + length]
            return Packet(kind, body, flags)
    return None


def string(text: bytes) -> bytes:
    """Text after its length."""
    return len(text).to_bytes(NUMBER_BYTES) + text


def split_string(body: bytes) -> tuple[bytes, bytes]:
    """The string that a body begins with, and the rest."""
    end = NUMBER_BYTES + int.from_bytes(body[:NUMBER_BYTES])
    return body[NUMBER_BYTES:end], body[end:]


class Message(NamedTuple):
    """What a PUBLISH holds. With a quality of service of 0 it has no `id`."""

    topic: bytes
    payload: bytes
    id: bytes = b""

    @classmethod
    def of(cls, packet: Packet) -> "Message":
        """Read a PUBLISH."""
        topic, rest = split_string(packet.body)
        id_bytes = NUMBER_BYTES if packet.flags >> 1 & _QOS_MASK else 0
        return cls(topic, rest[id_bytes:], rest[:id_bytes])

    def packet(self, *, retain: bool = False) -> Packet:
        """Make a PUBLISH."""
        flags = (0b10 if self.id else 0) | (0b01 if retain else 0)
        return Packet(Kind.PUBLISH, string(self.topic) + self.id + self.payload, flags)
