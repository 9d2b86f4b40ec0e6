"""A stage is stale for a change that can alter its result, and for no other."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import corvet

STAMPS = """
import sys
from pathlib import Path
from corvet.study.folder import Study
from corvet.study.stamps import stamps
print(stamps(Study(Path(sys.argv[1])), []))
"""


@pytest.fixture
def code(tmp_path):
    """A copy of Corvet, to edit."""
    checkout = Path(corvet.__file__).parents[1]
    skipped = shutil.ignore_patterns("__pycache__", "flows", "stages")
    copy = shutil.copytree(checkout / "corvet", tmp_path / "code" / "corvet", ignore=skipped)
    shutil.copytree(checkout / "stages", copy / "stages")
    return copy


def test_only_the_stages_that_run_changed_code_or_a_changed_library_go_stale(bench, code):
    def stamps():
        env = os.environ | {"PYTHONPATH": str(code.parent)}
        command = [sys.executable, "-P", "-c", STAMPS, bench.root]
        return eval(subprocess.check_output(command, env=env))

    last = stamps()

    def gone_stale():
        nonlocal last
        before, last = last, stamps()
        return {name for name in last if last[name] != before[name]}

    def edit(name, old, new):
        (code / name).write_text((code / name).read_text().replace(old, new, 1))

    edit("io/tables/dates.py", '"""', '# A comment.\n\n"""A longer docstring. ')
    edit("training/loop.py", '"""', '# A comment.\n\n"""A longer docstring. ')
    assert gone_stale() == set()
    edit("io/tables/dates.py", "\ndef ", "\nNEW = 1\n\n\ndef ")
    edit("domain/anatomy.py", "\ndef ", "\nNEW = 1\n\n\ndef ")
    stale = gone_stale()
    assert ("ingest" in stale, stale & {"train", "train_regions"}) == (True, set())
    edit("training/loop.py", "WARM_UP = 0.05", "WARM_UP = 0.06")
    assert gone_stale() == {"prelabel", "train", "train_regions"}
    (code.parent / "timm-99.dist-info").mkdir()
    (code.parent / "timm-99.dist-info" / "METADATA").write_text("Name: timm\nVersion: 99\n")
    assert gone_stale() == {"prelabel", "train", "train_regions"}
