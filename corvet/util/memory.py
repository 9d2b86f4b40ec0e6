"""Tune garbage collection for a process that parses a study's records and loads no film."""

import atexit
import gc
import sys


def expect_many_objects() -> None:
    """Look for cycles less often. The default, every 2,000 objects, suits cycles with pixels."""
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # torch loads Triton, which prints a page of leaks if its objects are not collected.
    if "triton" not in sys.modules:
        gc.freeze()
