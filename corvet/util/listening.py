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
        self._files: dict[str, Any] = dict(
            zip(("ssl_certfile", "ssl_keyfile"), tls or (), strict=False)
        )
        try:
            if tls:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(*tls)
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            place = ipaddress.ip_address(address[0])
            if not (place.is_loopback or tls):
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
        name = socket.getfqdn() if place.is_unspecified else f"[{host}]" if ":" in host else host
        self.address = f"http{'s' * bool(tls)}://{name}:{self._socket.getsockname()[1]}"
        self.is_local = place.is_loopback

    def run(self, app: Callable[..., Any]) -> None:
        uvicorn.Server(uvicorn.Config(app, log_level="warning", **self._files)).run([self._socket])
