"""Spread per-image work over a Ray cluster whose machines see the same paths."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from corvet.errors import CorvetError, TransientError
from corvet.util.parallel import in_parallel

ADDRESS = "CORVET_RAY_ADDRESS"
BATCH = 16  # images in each task


def anywhere[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Run like `in_parallel`, on the cluster if one is named. If a worker dies, work is redone."""
    address = os.environ.get(ADDRESS)
    if not address or len(items) <= BATCH:
        yield from in_parallel(work, items)
        return
    import ray

    try:
        ray.init(
            address, log_to_driver=False, logging_level=logging.ERROR, ignore_reinit_error=True
        )
    except ConnectionError as error:
        raise TransientError(f"No Ray cluster at {address}: {error} Or unset {ADDRESS}.") from None
    task: Any = ray.remote(max_retries=5)(_batch)
    shared_work = ray.put(work)
    folder = str(Path.cwd())
    ahead = 4 * ray.cluster_resources().get("CPU", 1)
    pending: deque[Any] = deque()
    try:
        for start in range(0, len(items), BATCH):
            pending.append(task.remote(shared_work, folder, items[start : start + BATCH]))
            if len(pending) > ahead:
                yield from ray.get(pending.popleft())
        while pending:
            yield from ray.get(pending.popleft())
    except ray.exceptions.RayError as error:
        raise CorvetError(
            f"The Ray cluster failed with {type(error).__name__}. Check that each machine has "
            "this Corvet, and these files at the same paths."
        ) from None


def _batch[Item, Result](
    work: Callable[[Item], Result], folder: str, items: Sequence[Item]
) -> list[Result]:
    with chdir(folder):
        return list(map(work, items))
