"""MicroPython's `ssl`. With `--network` it is the PC's TLS, and else it changes nothing."""

import ssl as pc
import tempfile
from pathlib import Path

from host_sim.builtin import Emulated, stream_bytes
from host_sim.builtin.net.socket import socket
from host_sim.emulator.context import running

__all__ = ["CERT_NONE", "CERT_OPTIONAL", "CERT_REQUIRED", "SSLContext", "wrap_socket"]
__all__ += ["PROTOCOL_TLS_CLIENT", "PROTOCOL_TLS_SERVER"]

CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED = range(3)
PROTOCOL_TLS_CLIENT, PROTOCOL_TLS_SERVER = range(2)

_PEM = b"-----BEGIN"


class SSLContext(Emulated):
    """Certificates, and whether to check the peer's. As on a board, by default it does not."""

    def __init__(self, protocol: int = PROTOCOL_TLS_CLIENT) -> None:
        self.verify_mode = CERT_NONE
        self._authorities: list[bytes] = []
        self._identity: tuple[bytes, bytes] | None = None  # a certificate and its key

    def load_verify_locations(
        self, cafile: str | None = None, cadata: bytes | None = None
    ) -> None:
        """Trust an authority, given as a file or as data, in PEM or DER."""
        self._authorities.append(_content(cafile) if cafile else stream_bytes(cadata))

    def load_cert_chain(self, certfile: str | bytes, keyfile: str | bytes) -> None:
        """Have a certificate to show. Text names a file, and bytes are the data."""
        self._identity = _content(certfile), _content(keyfile)

    def wrap_socket(
        self,
        sock: socket,
        server_side: bool = False,
        do_handshake_on_connect: bool = True,
        server_hostname: str | bytes | None = None,
    ) -> socket:
        """Put a connected socket under TLS."""
        hostname = stream_bytes(server_hostname).decode() if server_hostname else None
        sock.secure(
            lambda: self._for_the_pc(hostname, server_side), hostname, server_side=server_side
        )
        return sock

    def _for_the_pc(self, hostname: str | None, server_side: bool) -> pc.SSLContext:
        context = pc.SSLContext(pc.PROTOCOL_TLS_SERVER if server_side else pc.PROTOCOL_TLS_CLIENT)
        context.check_hostname = bool(hostname) and self.verify_mode == CERT_REQUIRED
        context.verify_mode = pc.VerifyMode(self.verify_mode)
        for authority in self._authorities:
            context.load_verify_locations(cadata=_as_pem(authority, "CERTIFICATE"))
        if self._identity:
            certificate, key = self._identity
            with tempfile.TemporaryDirectory() as private:  # the PC's library reads only files
                both = Path(private, "identity.pem")
                both.write_text(_as_pem(certificate, "CERTIFICATE") + _as_pem(key, "PRIVATE KEY"))
                context.load_cert_chain(both)
        return context


def wrap_socket(
    sock: socket,
    server_side: bool = False,
    key: bytes | None = None,
    cert: bytes | None = None,
    cert_reqs: int = CERT_NONE,
    cadata: bytes | None = None,
    server_hostname: str | None = None,
    do_handshake: bool = True,
) -> socket:
    """As `SSLContext.wrap_socket`, in one call."""
    context = SSLContext()
    context.verify_mode = cert_reqs
    if cert and key:
        context.load_cert_chain(cert, key)
    if cadata:
        context.load_verify_locations(cadata=cadata)
    return context.wrap_socket(sock, server_side, server_hostname=server_hostname)


def _content(source: str | bytes) -> bytes:
    if not isinstance(source, str) or _PEM.decode() in source:
        return stream_bytes(source)
    with running().files.open(source, "rb") as file:
        return file.read()


def _as_pem(data: bytes, label: str) -> str:
    if _PEM in data:
        return data.decode() + "\n"
    return pc.DER_cert_to_PEM_cert(data).replace(" CERTIFICATE-----", f" {label}-----")
