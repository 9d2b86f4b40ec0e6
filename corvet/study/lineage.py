"""Where a version came from, as of its registration."""

import subprocess
from typing import Any

from pydantic import ConfigDict, Field

import corvet
from corvet.domain.summary import CohortSummary
from corvet.study.folder import Study
from corvet.study.freshness import recorded
from corvet.study.stamps import PREPARE
from corvet.study.starter_use import starter_digest
from corvet.util.documents import Record


class Lineage(Record):
    model_config = ConfigDict(serialize_by_alias=True)

    commit: str
    dirty: bool
    corvet_version: str
    hashes: dict[str, str]  # DVC's, of each output
    params: dict[str, Any]
    summary: CohortSummary = Field(alias="census")


def lineage(study: Study) -> Lineage:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], cwd=study.root, capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else ""

    stages = (stage for name, stage in recorded(study).items() if name != PREPARE)
    outputs = (out for stage in stages for out in stage.get("outs", []))
    unwanted = {"card", "schedule", "starter"}  # the last is a path, so its hash stands for it
    sections = study.params.model_dump(mode="json", by_alias=True, exclude=unwanted)
    # A site may be given by its name, which is private.
    sections["ingest"]["ignore_tags_at"] = list(sections["ingest"]["ignore_tags_at"].values())
    settings = {"protocol": sections.pop("protocol"), "starter": starter_digest(study) or None} | {
        f"{name}.{key}": value
        for name, section in sections.items()
        for key, value in section.items()
    }
    return Lineage(
        commit=git("rev-parse", "HEAD") or "none",
        # dvc.lock is left out: the run that is being registered has only just written it.
        dirty=bool(git("status", "--porcelain", "--", "*.yaml", "*.py")),
        corvet_version=corvet.__version__,
        hashes={o["path"]: o["md5"] for o in outputs if o["path"].startswith(("data/", "models/"))},
        params=settings,
        census=CohortSummary.load(study.summary),
    )
