import os
import sys

import pytest

from support import command


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="cores cannot be limited here")
def test_a_process_that_is_given_one_core_starts_one_worker():
    script = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
    script += "from corvet.util.parallel import WORKERS; print(WORKERS)"
    assert command(sys.executable, "-c", script).stdout == "1\n"
