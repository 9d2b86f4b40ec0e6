"""Make a new study: a git and DVC repository with the graph and its settings."""

import re
import shutil
import subprocess
from pathlib import Path

from corvet.domain.manifest import Manifest
from corvet.errors import CorvetError
from corvet.io.protocols.load import BUILT_IN, load_protocol
from corvet.study.folder import Study, make_private, usable_root
from corvet.study.key import Key

TEMPLATES = Path(__file__).parent
OWN_PROTOCOL = "protocol.yaml"

SETUP_FILES = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    ".dvcignore": "/.corvet/\n/.venv/\n/data/inbox/\n/data/worksheets/\n/mlruns/\n*.partial\n",
    # Only what is named here reaches git, so raw files left in the folder cannot.
    ".gitignore": (
        "/*\n!/.dvc/\n!/.dvcignore\n!/.gitignore\n!/*.yaml\n!/*.md\n!/dvc.lock\n"
        "!/data/\n!/models/\n!/reports/\n/reports/*.html\n/reports/evaluation\n"
    ),
    "data/.gitignore": "*\n!.gitignore\n",
    "models/.gitignore": "*\n!.gitignore\n",
}


def create_study(root: Path, *, protocol: str = "vhs") -> Study:
    root = usable_root(root)
    load_protocol(protocol)
    custom = protocol.lower() not in BUILT_IN
    files = SETUP_FILES | {
        "dvc.yaml": (TEMPLATES / "dvc.yaml").read_text(encoding="utf-8"),
        "params.yaml": re.sub(
            r"(?m)^protocol:.*$",
            f"protocol: {OWN_PROTOCOL if custom else protocol.lower()}",
            (TEMPLATES / "params.yaml").read_text(encoding="utf-8"),
        ),
    }
    if custom and Path(protocol).resolve() != (root / OWN_PROTOCOL).resolve():
        files[OWN_PROTOCOL] = Path(protocol).read_text(encoding="utf-8-sig")
    _check_free(root, list(files))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    study = Study(root)
    make_private(study.inbox)
    Key(study, Manifest()).require()
    _first_commit(root, [*files, OWN_PROTOCOL] if custom else list(files))
    return study


def _check_free(root: Path, names: list[str]) -> None:
    if shutil.which("git") is None:
        raise CorvetError("A study needs git, which is not installed. Install it and try again.")
    if root.exists() and not root.is_dir():
        raise CorvetError(f"{root} is a file. Name a new folder.")
    if taken := [name for name in names if (root / name).exists()]:
        raise CorvetError(f"{root} already has {taken[-1]}. Name a new folder.")


def _first_commit(root: Path, names: list[str]) -> None:
    """Commit the files. Models record a commit, and DVC's diffs and experiments need one."""
    author = ["-c", "user.name=Corvet", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for arguments in (
        ["init", "--quiet"],
        ["add", "--", *names],
        [*author, "commit", "--quiet", "--message", "Start the study", "--", *names],
    ):
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
        if done.returncode:
            raise CorvetError(f"git could not set up {root}: {done.stderr.strip()}")
