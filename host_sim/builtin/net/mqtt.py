"""The MQTT client that OpenMV calls `mqtt` and MicroPython `umqtt.simple`."""

import errno
import itertools
from collections.abc import Callable, Mapping
from typing import Any

from host_sim.builtin import Emulated, stream_bytes
from host_sim.builtin.net import failure
from host_sim.builtin.net.packets import NUMBER_BYTES, Kind, Message, Packet, string, take_packet
from host_sim.builtin.net.socket import socket
from host_sim.builtin.net.ssl import wrap_socket
from host_sim.emulator.context import running

__all__ = ["MQTTClient", "MQTTException"]

Callback = Callable[[bytes, bytes], object]

_PLAIN_PORT, _TLS_PORT = 1883, 8883
_PROTOCOL = string(b"MQTT") + b"\x04"
_CLEAN_SESSION, _WILL, _WILL_QOS_1, _WILL_RETAIN, _PASSWORD, _USER = 2, 4, 8, 32, 64, 128
_SUBSCRIBE_FLAGS = 0b0010
_REFUSED = 0x80
_LAST_ID = 0xFFFF
_CHUNK = 4096


class MQTTException(Exception):
    """The broker refused. The argument is its code."""


class MQTTClient(Emulated):
    """A client of MQTT 3.1.1, with qualities of service 0 and 1."""

    def __init__(
        self,
        client_id: str | bytes,
        server: str,
        port: int = 0,
        user: str | bytes | None = None,
        password: str | bytes | None = None,
        keepalive: int = 0,
        ssl: Any = None,
        ssl_params: Mapping[str, Any] | None = None,
        callback: Callback | None = None,
    ) -> None:
        self.client_id, self.server, self.keepalive = client_id, server, keepalive
        self.ssl, self.ssl_params = ssl or bool(ssl_params), ssl_params or {}
        self.port = port or (_TLS_PORT if self.ssl else _PLAIN_PORT)
        self.user, self.pswd, self.cb = user, password, callback
        self.sock: socket | None = None
        self._will_flags, self._will = 0, b""
        self._ids = itertools.cycle(range(1, _LAST_ID + 1))
        self._received = bytearray()

    def set_callback(self, f: Callback) -> None:
        """Choose who is given each topic and message that arrives."""
        self.cb = f

    def set_last_will(self, topic: Any, msg: Any, retain: bool = False, qos: int = 0) -> None:
        """Leave a message for the broker to publish if the connection is lost."""
        self._will_flags = _WILL | qos * _WILL_QOS_1 | (_WILL_RETAIN if retain else 0)
        self._will = _string(topic) + _string(msg)

    def connect(self, clean_session: bool = True, timeout: float | None = None) -> int:
        """Log in. It gives 1 if the broker has kept an earlier session."""
        self.sock = socket()
        self._received.clear()
        self.sock.settimeout(timeout)
        self.sock.connect((self.server, self.port))
        if self.ssl is True:
            wrap_socket(self.sock, **self.ssl_params)
        elif self.ssl:
            self.ssl.wrap_socket(self.sock, server_hostname=self.server)
        flags = self._will_flags | (_CLEAN_SESSION if clean_session else 0)
        fields = _string(self.client_id) + self._will
        for flag, credential in ((_USER, self.user), (_PASSWORD, self.pswd)):
            if self.user and credential is not None:
                flags, fields = flags | flag, fields + _string(credential)
        header = _PROTOCOL + bytes([flags]) + self.keepalive.to_bytes(NUMBER_BYTES)
        self._send(Packet(Kind.CONNECT, header + fields))
        session_present, refusal = self._expect(Kind.CONNACK)
        if refusal:
            raise MQTTException(refusal)
        return session_present

    def disconnect(self) -> None:
        """Log out."""
        with self._socket():
            self._send(Packet(Kind.DISCONNECT))

    def ping(self) -> None:
        """Keep the connection alive."""
        self._send(Packet(Kind.PINGREQ))

    def publish(self, topic: Any, msg: Any, retain: bool = False, qos: int = 0) -> None:
        """Send a message. With a `qos` of 1, wait until the broker has it."""
        assert qos in (0, 1), "a qos of 2 is not supported"
        message = Message(stream_bytes(topic), stream_bytes(msg), self._next_id() if qos else b"")
        self._send(message.packet(retain=retain))
        if qos:
            self._expect(Kind.PUBACK)

    def subscribe(self, topic: Any, qos: int = 0) -> None:
        """Ask for a topic's messages."""
        assert self.cb is not None, "Subscribe callback is not set"
        body = self._next_id() + _string(topic) + bytes([qos])
        self._send(Packet(Kind.SUBSCRIBE, body, _SUBSCRIBE_FLAGS))
        if self._expect(Kind.SUBACK)[-1] == _REFUSED:
            raise MQTTException(_REFUSED)

    def unsubscribe(self, topic: Any) -> None:
        """Ask for them no longer."""
        self._send(Packet(Kind.UNSUBSCRIBE, self._next_id() + _string(topic), _SUBSCRIBE_FLAGS))
        self._expect(Kind.UNSUBACK)

    def wait_msg(self) -> None:
        """Wait for one packet. A message goes to the callback."""
        self._receive()

    def check_msg(self) -> None:
        """As `wait_msg`, if something has come."""
        if self._received or running().timeline.wait(self._socket().is_readable, 0):
            self._receive()

    def _socket(self) -> socket:
        if self.sock is None:
            raise failure(errno.ENOTCONN)
        return self.sock

    def _send(self, packet: Packet) -> None:
        self._socket().write(packet.encode())

    def _receive(self) -> Packet:
        while not (packet := take_packet(self._received)):
            data = self._socket().recv(_CHUNK)
            if not data:
                raise OSError(-1)  # as the board's client says that the broker has hung up
            self._received += data
        if packet.kind == Kind.PUBLISH:
            message = Message.of(packet)
            if self.cb:
                self.cb(message.topic, message.payload)
            if message.id:
                self._send(Packet(Kind.PUBACK, message.id))
        return packet

    def _expect(self, kind: Kind) -> bytes:
        while (packet := self._receive()).kind != kind:
            pass
        return packet.body

    def _next_id(self) -> bytes:
        return next(self._ids).to_bytes(NUMBER_BYTES)


def _string(text: Any) -> bytes:
    return string(stream_bytes(text))
