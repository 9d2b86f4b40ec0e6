import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real radiographs and reference statistics."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CORVET_BENCH_DATA", default))
    if not folder.is_dir():
        pytest.skip("no reference data: set CORVET_BENCH_DATA")
    return folder
