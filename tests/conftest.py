import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

# Each worker keeps to one core. torch reads this when it is imported, which is before any fixture.
os.environ["OMP_NUM_THREADS"] = "1"

# An ONNX export makes millions of objects, and a sixth of its time would go on looking for cycles.
gc.set_threshold(50_000)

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


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """Keep tests off the developer's own servers."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("MLFLOW_TRACKING", "MLFLOW_REGISTRY", "PREFECT_API")):
                patch.delenv(name)
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        patch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path_factory.mktemp("dvc")))
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


@pytest.fixture
def bench(tmp_path):
    from corvet.study.create import create_study
    from support import Bench

    return Bench(create_study(tmp_path / "study").root)


@pytest.fixture
def raw(tmp_path):
    """Where a test keeps the files that it adds."""
    return tmp_path / "raw"


@pytest.fixture
def cli(bench, raw):
    from commands import Commands
    from support import set_params

    set_params(bench.root, ingest={"blank_text": False})  # Noise has no text, and looking is slow.
    return Commands(bench.root, raw)
