"""Listen, and keep the desk up to date while the app runs."""

import html
import ipaddress
import socket
import ssl
import sys
import threading
import time
import webbrowser
from pathlib import Path

import uvicorn

from corvet.errors import CorvetError
from corvet.review.access import Person
from corvet.review.desk import Desk
from corvet.review.web import make_app

REFRESH_SECONDS = 2


class Server:
    def __init__(
        self,
        desk: Desk,
        people: dict[str, Person],
        *,
        host: str,
        port: int,
        tls: tuple[Path, Path] | None,
    ) -> None:
        self._desk = desk
        cert, key = tls or (None, None)
        app = make_app(desk, people)
        self._config = uvicorn.Config(app, log_level="warning", ssl_certfile=cert, ssl_keyfile=key)
        try:
            self._config.load()
            family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
            place = ipaddress.ip_address(address[0])
            if not (place.is_loopback or tls):
                raise CorvetError(
                    f"On {host}, films and tokens would cross the network in the clear. Give --tls."
                )
            self._socket = socket.create_server(address, family=family)
        except ssl.SSLError:
            raise CorvetError(f"{cert} and {key} are not a PEM certificate and its key.") from None
        except OSError as error:
            raise CorvetError(
                f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = socket.getfqdn() if place.is_unspecified else f"[{host}]" if ":" in host else host
        base = f"http{'s' * bool(tls)}://{name}:{self._socket.getsockname()[1]}"
        # A browser never sends what follows the #, so no log holds a token.
        self.links = {person: f"{base}/#{token}" for token, person in people.items()}

    def open_browser(self, link: str) -> None:
        """By way of a private file, since anyone on the machine can read a command line."""
        door = self._desk.study.private / "review.html"
        door.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
        threading.Thread(target=webbrowser.open, args=(door.as_uri(),), daemon=True).start()

    def run(self) -> None:
        threading.Thread(target=self._keep_fresh, daemon=True).start()
        uvicorn.Server(self._config).run([self._socket])

    def _keep_fresh(self) -> None:
        said = ""
        while True:
            time.sleep(REFRESH_SECONDS)
            try:
                self._desk.refresh()
            except Exception as error:  # a run or an edit is under way
                if said != (said := str(error)):
                    sys.stderr.write(f"Still serving the study as it was: {said}\n")
