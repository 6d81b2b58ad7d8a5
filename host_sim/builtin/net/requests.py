"""MicroPython's `requests`, with OpenMV's `files`, as CPython's `http.client` over `socket`."""

import base64
import io
from collections.abc import Mapping
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from json import loads
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

from host_sim.builtin import Emulated, stream_bytes
from host_sim.builtin.core.json import dumps
from host_sim.builtin.net.socket import socket
from host_sim.builtin.net.ssl import wrap_socket

__all__ = ["Response", "delete", "get", "head", "patch", "post", "put", "request"]

_PORTS = {"http": 80, "https": 443}
_KEEP_THE_METHOD = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT)
_BECOME_A_GET = (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.FOUND, HTTPStatus.SEE_OTHER)
_REDIRECTS = _KEEP_THE_METHOD + _BECOME_A_GET
_MOST_REDIRECTS = 10
_BOUNDARY = "mlcam-5f2c7a91d3e84b60"
_SAFE_IN_A_URL = "%/:?#[]@!$&'()*+,;="


class Response(Emulated):
    """A server's answer. Its body is read when it is first asked for, or through `raw`."""

    def __init__(self, raw: HTTPResponse) -> None:
        self.raw = raw
        self.status_code = raw.status
        self.reason = raw.reason.encode()
        self.headers = dict(raw.headers)
        self.encoding = "utf-8"
        self._content: bytes | None = None

    @property
    def content(self) -> bytes:
        """The body."""
        if self._content is None:
            self._content = self.raw.read()
        return self._content

    @property
    def text(self) -> str:
        """The body, as text."""
        return self.content.decode(self.encoding)

    def json(self) -> Any:
        """The body, parsed."""
        return loads(self.content)

    def close(self) -> None:
        """Hang up."""
        self.raw.close()


def request(
    method: str,
    url: str,
    data: Any = None,
    json: Any = None,
    headers: Mapping[str, Any] | None = None,
    stream: object = None,
    auth: tuple[str, str] | None = None,
    timeout: float | None = None,
    parse_headers: object = True,
    files: Mapping[str, tuple[str, Any]] | None = None,
) -> Response:
    """Ask a server, and follow its redirects."""
    body, content_type = _body(data, json, files)
    sent = {"Connection": "close"} | ({"Content-Type": content_type} if content_type else {})
    sent |= _authorization(*auth) if auth else {}
    sent |= {name: str(value) for name, value in (headers or {}).items()}
    for _ in range(_MOST_REDIRECTS):
        response = _exchange(method, url, body, sent, timeout)
        if response.status not in _REDIRECTS or "Location" not in response.headers:
            return Response(response)
        response.close()
        before, url = url, urljoin(url, response.headers["Location"])
        if urlsplit(url).netloc != urlsplit(before).netloc:
            sent.pop("Authorization", None)
        if response.status in _BECOME_A_GET:
            method, body = "GET", None
    raise ValueError("Too many redirects")


delete, get, head = (partial(request, method) for method in ("DELETE", "GET", "HEAD"))
patch, post, put = (partial(request, method) for method in ("PATCH", "POST", "PUT"))


def _exchange(
    method: str, url: str, body: bytes | None, headers: dict[str, str], timeout: float | None
) -> HTTPResponse:
    parts = urlsplit(url)
    if parts.scheme not in _PORTS or not parts.hostname:
        raise ValueError(f"Unsupported protocol: {parts.scheme}:")
    if parts.username:
        headers = _authorization(unquote(parts.username), unquote(parts.password or "")) | headers
    port = parts.port or _PORTS[parts.scheme]
    connection = socket()
    connection.settimeout(timeout)
    connection.connect((parts.hostname, port))
    if parts.scheme == "https":
        wrap_socket(connection, server_hostname=parts.hostname)
    client = HTTPConnection(parts.hostname, port)
    client.default_port = _PORTS[parts.scheme]
    client.auto_open = False  # it must never open one of the PC's sockets by itself
    client.sock = _Borrowed(connection)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    client.request(method, quote(target, _SAFE_IN_A_URL), body, headers)
    try:
        return client.getresponse()
    except OSError:
        raise
    except HTTPException as error:
        raise ValueError(f"HTTP error: {error!r}") from None


class _Borrowed:
    """A script's socket, as `http.client` wants one."""

    def __init__(self, connection: socket) -> None:
        self._connection = connection
        self.sendall = connection.write

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(_Reader(self._connection))

    def close(self) -> None:
        """The response goes on reading, and closes it."""


class _Reader(io.RawIOBase):
    def __init__(self, connection: socket) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._connection.recv(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._connection.close()
        super().close()


def _body(
    data: Any, json: Any, files: Mapping[str, tuple[str, Any]] | None
) -> tuple[bytes | None, str | None]:
    """What to send, and its content type if that follows from it."""
    if json is not None:
        return dumps(json).encode(), "application/json"
    if files:
        body = b""
        for field, (filename, file, *_) in files.items():
            disposition = f'Content-Disposition: form-data; name="{field}"; filename="{filename}"'
            content = stream_bytes(file.read() if hasattr(file, "read") else file)
            body += f"--{_BOUNDARY}\r\n{disposition}\r\n\r\n".encode() + content + b"\r\n"
        return body + f"--{_BOUNDARY}--\r\n".encode(), f"multipart/form-data; boundary={_BOUNDARY}"
    if hasattr(data, "__next__"):
        return b"".join(map(stream_bytes, data)), None
    return None if data is None else stream_bytes(data), None


def _authorization(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}
