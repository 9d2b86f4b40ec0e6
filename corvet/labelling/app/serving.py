"""Listen, and keep the desk up to date while the app runs."""

import html
import sys
import threading
import time
import webbrowser

from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk
from corvet.labelling.app.web import make_app
from corvet.util.listening import Listener

REFRESH_SECONDS = 2


class Server:
    def __init__(self, desk: Desk, people: dict[str, Person], listener: Listener) -> None:
        self._desk, self._app, self._listener = desk, make_app(desk, people), listener
        # A browser never sends what follows the #, so no log holds a token.
        self.links = {person: f"{listener.address}/#{token}" for token, person in people.items()}

    def open_browser(self, link: str) -> None:
        """Open the link through a private file, since any local user can read a command line."""
        redirect = self._desk.study.private / "review.html"
        redirect.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">')
        threading.Thread(target=webbrowser.open, args=(redirect.as_uri(),), daemon=True).start()

    def run(self) -> None:
        threading.Thread(target=self._keep_fresh, daemon=True).start()
        self._listener.run(self._app)

    def _keep_fresh(self) -> None:
        last_error = ""
        while True:
            time.sleep(REFRESH_SECONDS)
            try:
                self._desk.refresh()
            except Exception as error:  # a run or an edit is under way
                if str(error) != last_error:
                    last_error = str(error)
                    sys.stderr.write(f"Still serving the study as it was: {last_error}\n")
