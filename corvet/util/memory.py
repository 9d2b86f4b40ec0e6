"""For a process that parses a study's records, and no film."""

import atexit
import gc
import sys


def expect_many_objects() -> None:
    """The default looks for cycles at each 2,000. Where a cycle may hold pixels, that is right."""
    gc.set_threshold(200_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # torch loads Triton, which prints a page of leaks if its objects are not collected.
    if "triton" not in sys.modules:
        gc.freeze()
