"""One small synthetic study, run by the real commands through DVC, Prefect and MLflow."""

import os
import shutil

import pytest
from filelock import FileLock

from corvet.io.protocols.load import load_protocol
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.readers import READERS
from running import SECRET
from support import ROUGH, UNTRAINED, command, corvet, reads_table, set_params, table

VHS = load_protocol("vhs")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """One for all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "released"


@pytest.fixture(scope="session")
def truth(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("truth"), count=52)


@pytest.fixture(scope="session")
def released(home):
    with FileLock(home.with_suffix(".lock")):
        if not (root := home / "étude #1 (50%)").exists():
            release(root, home)
    return root


def release(root, home):
    """Run by `corvet run`, with an untouched twin beside it for `dvc repro`."""
    names = list(truth := write_cohort(source := home / SECRET, count=52))
    command("corvet", "init", root)
    set_params(root, prelabel=UNTRAINED, train=ROUGH)
    reads = [
        (name, reader.name, reader.read(truth[name], seed=seed))
        for seed, name in enumerate(names[:46])
        for reader in READERS
    ]
    ids = table(source / "ids.csv", ["image", "patient"], [(names[-1], SECRET)])
    corvet(root, "add", source / "images", reads_table(source / "reads.csv", reads), ids)
    shutil.copytree(root, home / "twin")
    corvet(root, "run")


@pytest.fixture
def copy(released, tmp_path):
    return shutil.copytree(released, tmp_path / "moved")
