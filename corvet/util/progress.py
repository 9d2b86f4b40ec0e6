"""Show progress on standard error: a bar in a terminal, or a few plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator

LOG_SECONDS = 20


def track[Item](
    items: Iterable[Item], title: str, *, total: int, done: int = 0, note: Callable[[], str] = str
) -> Iterator[Item]:
    """Yield `items` and show progress. `done` counts earlier work, and `note` gives a status."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(title, total=total, completed=done)
            for item in items:
                yield item
                bar.update(task, advance=1, description=f"{title} {note()}")
        return
    start = logged = time.monotonic()
    for count, item in enumerate(items, done + 1):
        yield item
        if time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            left = (total - count) * (logged - start) / (count - done) / 60
            sys.stderr.write(
                f"{title}: {count} of {total}, {left:.1f} min left {note()}".rstrip() + "\n"
            )
