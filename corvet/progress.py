"""Progress on standard error: a bar in a terminal, a few plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")

LOG_SECONDS = 20


def track(items: Iterable[Item], title: str, *, total: int) -> Iterator[Item]:
    if sys.stderr.isatty():
        from rich import progress
        from rich.console import Console

        console = Console(stderr=True)
        yield from progress.track(items, title, total=total, console=console, transient=True)
        return
    logged = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            sys.stderr.write(f"{title}: {done} of {total}\n")
