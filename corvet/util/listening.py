"""Serve an app on loopback, or on a network with TLS."""

import ipaddress
import socket
import ssl
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn

from corvet.errors import CorvetError

HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Listener:
    def __init__(self, host: str, port: int, tls: tuple[Path, Path] | None) -> None:
        self._tls: dict[str, Any] = {"ssl_certfile": tls[0], "ssl_keyfile": tls[1]} if tls else {}
        try:
            if tls:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*tls)
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            ip = ipaddress.ip_address(address[0])
            if not (ip.is_loopback or tls):
                raise CorvetError(
                    f"On {host}, films and tokens would cross the network in the clear. Give --tls."
                )
            self._socket = socket.create_server(address, family=family)
        except ssl.SSLError:
            files = " and ".join(map(str, tls or ()))
            raise CorvetError(f"{files} are not a PEM certificate and its key.") from None
        except OSError as error:
            raise CorvetError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if ip.is_unspecified:
            host = socket.getfqdn()
        elif ":" in host:
            host = f"[{host}]"
        scheme = "https" if tls else "http"
        self.address = f"{scheme}://{host}:{self._socket.getsockname()[1]}"
        self.is_local = ip.is_loopback

    def run(self, app: Callable[..., Any]) -> None:
        uvicorn.Server(uvicorn.Config(app, log_level="warning", **self._tls)).run([self._socket])
