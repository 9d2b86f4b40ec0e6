"""Spread per-image work over the cores. Our decoders and ONNX Runtime release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from corvet.util.progress import track

WORKERS = min(16, os.process_cpu_count() or 1)


def spread[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], title: str
) -> Iterator[Result]:
    """Run `in_parallel` and show its progress."""
    return track(in_parallel(work, items), title, total=len(items))


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield results in the order of `items`, computing only a little ahead of their use."""
    with ThreadPoolExecutor(WORKERS) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 4 * WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
