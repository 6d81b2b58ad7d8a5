"""The far end of a connection. It records what it hears, and answers as a test has supplied."""

import io
import json
import re
from http import HTTPStatus
from http.client import HTTPException, parse_headers
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from host_sim.builtin import stream_bytes
from host_sim.builtin.net.packets import (
    NUMBER_BYTES,
    Kind,
    Message,
    Packet,
    split_string,
    take_packet,
)
from host_sim.emulator.context import running
from host_sim.emulator.peripherals import Name

HIDDEN = "***"

_HTTP = re.compile(rb"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)( /| http| ?\Z)")
_MQTT = re.compile(rb"\x10[\x80-\xff]{0,3}[\x01-\x7f]\0(\x04MQTT|\x06MQIsdp|\Z)")
_END_OF_HEADERS = re.compile(rb"\r?\n\r?\n")
_SECRET_HEADER = re.compile(r"authorization|cookie|key|token|secret|password", re.IGNORECASE)
_PASSWORD = re.compile(
    rb"""
    ( (?<![a-z]) (?:password|passwd|pwd|passphrase) ["']? \s* [:=] \s* (["'])?  # a field
    | [?&]pass= | ^PASS[ ] | ^AUTH[ ]PLAIN[ ] | ^Authorization:[ ]\w+[ ] )      # FTP, mail, HTTP
    (?(2) (?:\\.|(?!\2)[^\\\r\n])* | [^\s&,;}]+ )
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_USUAL_PORTS = {"http": 80, "https": 443}


def without_passwords(data: bytes) -> bytes:
    """Text for the record, with the values of what is called a password replaced."""
    try:
        data.decode()
    except UnicodeDecodeError:  # a picture may hold those letters by chance
        return data
    return _PASSWORD.sub(rb"\1" + HIDDEN.encode(), data)


class Peer:
    """One that speaks no known protocol: bytes are recorded and supplied as they are."""

    def __init__(self, kind: str, name: Name) -> None:
        self._kind, self._name = kind, name
        self._peripherals = running().peripherals
        self._heard = bytearray()  # and not yet understood
        self.replies: list[bytes | Exception] = []  # in order; b"" hangs up

    def hear(self, data: bytes) -> None:
        """Take what the script has sent."""
        self._peripherals.record(self._kind, self._name, without_passwords(data))

    def say(self) -> bytes | None:
        """The next piece for the script: None if there is none yet, and b"" for the end."""
        self._look_for_news()
        reply = self.replies.pop(0) if self.replies else None
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _look_for_news(self) -> None:
        if event := self._peripherals.take(self._kind, self._name):
            self.replies.append(event.value)


def peer_for(first_write: bytes, host: str, port: int, *, secure: bool) -> Peer:
    """A client speaks first, so its first bytes tell the protocol."""
    if _MQTT.match(first_write):
        return Broker()
    if _HTTP.match(first_write):
        scheme = "https" if secure else "http"
        return WebServer(
            f"{scheme}://{host}" + ("" if port == _USUAL_PORTS[scheme] else f":{port}")
        )
    return Peer("socket", f"{host}:{port}")


class Request(NamedTuple):
    """What a script asked of a web server."""

    method: str
    url: str
    headers: dict[str, str]
    body: bytes

    def json(self) -> Any:
        """The body, parsed."""
        return json.loads(self.body)


def page_of(url: str) -> str:
    """The name under which a URL is recorded and supplied: it has a path, and no query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}{parts.path or '/'}"


class WebServer(Peer):
    """Records each request under its URL without the query, and answers with what is supplied."""

    def __init__(self, origin: str) -> None:
        super().__init__("http", origin)

    def hear(self, data: bytes) -> None:
        """Answer each request that is now complete."""
        self._heard += data
        while request := self._take_request():
            name = page_of(request.url)
            self._peripherals.record("http", name, request)
            try:
                self.replies.append(_response(self._peripherals.latest("http", name, {})))
            except OSError as error:
                self.replies.append(error)
            if request.headers.get("Connection", "").lower() != "keep-alive":
                self.replies.append(b"")

    def _look_for_news(self) -> None:
        """It speaks only when it is asked."""

    def _take_request(self) -> Request | None:
        head = _END_OF_HEADERS.search(self._heard)
        if not head:
            return None
        lines = io.BytesIO(self._heard[: head.end()])
        method, _, target = lines.readline().rpartition(b" HTTP/")[0].partition(b" ")
        try:
            headers = parse_headers(lines)
            end = head.end() + int(headers.get("Content-Length", 0))
        except (HTTPException, ValueError):
            self.replies += [_response(HTTPStatus.BAD_REQUEST), b""]
            self._heard.clear()
            return None
        if len(self._heard) < end:
            return None
        body = without_passwords(bytes(self._heard[head.end() : end]))
        del self._heard[:end]
        path = without_passwords(target).decode(errors="replace")
        url = f"{self._name}{path}" if path.startswith("/") else path
        shown = {
            name: HIDDEN if _SECRET_HEADER.search(name) else headers[name] for name in headers
        }
        return Request(method.decode(errors="replace"), url, shown, body)


def _response(supplied: Any) -> bytes:
    """A test gives a status, a body, both as a pair, or a whole response."""
    if isinstance(supplied, int):
        supplied = supplied, b""
    status, body = supplied if isinstance(supplied, tuple) else (HTTPStatus.OK, supplied)
    content_type = "application/json" if isinstance(body, dict | list) else "text/plain"
    body = _payload(body)
    if body.startswith(b"HTTP/1."):
        return body
    reason = next((known.phrase for known in HTTPStatus if known == status), "")
    head = f"HTTP/1.1 {status:d} {reason}\r\nContent-Type: {content_type}\r\n"
    return f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body


class Broker(Peer):
    """Records what is published, and delivers the supplied messages that match a subscription."""

    def __init__(self) -> None:
        super().__init__("mqtt", None)
        self._filters: dict[str, re.Pattern[str]] = {}

    def hear(self, data: bytes) -> None:
        """Answer each packet that is now complete. A CONNECT holds a password, so none is kept."""
        self._heard += data
        while packet := take_packet(self._heard):
            match packet.kind:
                case Kind.CONNECT:
                    self._reply(Packet(Kind.CONNACK, bytes(2)))
                case Kind.PUBLISH:
                    self._publish(Message.of(packet))
                case Kind.SUBSCRIBE:
                    self._subscribe(packet.body[:NUMBER_BYTES], packet.body[NUMBER_BYTES:])
                case Kind.UNSUBSCRIBE:
                    self._filters.pop(_text(split_string(packet.body[NUMBER_BYTES:])[0]), None)
                    self._reply(Packet(Kind.UNSUBACK, packet.body[:NUMBER_BYTES]))
                case Kind.PINGREQ:
                    self._reply(Packet(Kind.PINGRESP))
                case Kind.DISCONNECT:
                    self.replies.append(b"")

    def _publish(self, message: Message) -> None:
        topic = _text(message.topic)
        self._peripherals.record("mqtt", topic, without_passwords(message.payload))
        if message.id:
            self._reply(Packet(Kind.PUBACK, message.id))
        if self._is_subscribed(topic):
            self._reply(Message(message.topic, message.payload).packet())

    def _subscribe(self, packet_id: bytes, wishes: bytes) -> None:
        granted = b""
        while wishes:
            topic, wishes = split_string(wishes)
            qos, wishes = wishes[:1], wishes[1:]
            granted += qos
            pattern = re.escape(_text(topic)).replace(r"\+", "[^/]*").replace(r"/\#", "(/.*)?")
            self._filters[_text(topic)] = re.compile(pattern.replace(r"\#", ".*"))
            self._peripherals.record("subscribe", _text(topic), int.from_bytes(qos))
        self._reply(Packet(Kind.SUBACK, packet_id + granted))

    def _look_for_news(self) -> None:
        while event := self._peripherals.take("mqtt", self._is_subscribed):
            self._reply(Message(str(event.name).encode(), _payload(event.value)).packet())

    def _is_subscribed(self, topic: Name) -> bool:
        return any(pattern.fullmatch(str(topic)) for pattern in self._filters.values())

    def _reply(self, packet: Packet) -> None:
        self.replies.append(packet.encode())


def _payload(supplied: Any) -> bytes:
    return stream_bytes(json.dumps(supplied) if isinstance(supplied, dict | list) else supplied)


def _text(topic: bytes) -> str:
    return topic.decode(errors="replace")
