"""How much the service takes on."""

import time
from collections import OrderedDict

MAX_WAITING = 64  # uploads, each on disk
UPLOAD_SECONDS = 120
MAX_CLIENTS = 10_000


class Allowance:
    """A client may use a minute's requests at once, and they come back evenly."""

    def __init__(self, a_minute: int) -> None:
        self._step = 60 / a_minute
        self._due = OrderedDict[str, float]()

    def wait(self, client: str) -> float:
        """Return 0 if the request may go on, or else the seconds until one may."""
        now = time.monotonic()
        due = max(self._due.get(client, now), now) + self._step
        if due - now > 60 + 1e-6:
            return due - now - 60
        self._due[client] = due
        self._due.move_to_end(client)
        if len(self._due) > MAX_CLIENTS:
            self._due.popitem(last=False)
        return 0
