"""For a process that parses a study's records, and no film."""

import atexit
import gc


def expect_many_objects() -> None:
    """The default looks for cycles at each 700. Where a cycle may hold pixels, that is right."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # and once more at exit
