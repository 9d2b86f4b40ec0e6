"""Take some images out of a study's records."""

import shutil
from collections.abc import Collection
from pathlib import Path

from corvet.domain.echo import Findings
from corvet.domain.label import Labels
from corvet.domain.read import Reads
from corvet.domain.splits import Splits
from corvet.labelling.proposals import Prelabels
from corvet.labelling.worksheet import is_unedited
from corvet.study.folder import Study


def remove_from_records(study: Study, images: Collection[str]) -> None:
    """Edit the records that accumulate, and delete those that the next run makes anew."""
    reads = [read for read in Reads.load(study.reads).reads if read.image not in images]
    edited: dict[Path, Reads | Labels | Findings | Splits | Prelabels]
    edited = {study.reads: Reads(reads=reads), study.prelabels: Prelabels()}
    for path, record in (
        (study.labels, Labels.load(study.labels)),
        (study.echo, Findings.load(study.echo)),
        (study.own_echo, Findings.load(study.own_echo)),
        (study.splits, Splits.load(study.splits)),
    ):
        tables = {name: table for name, table in record if isinstance(table, dict)}
        kept = {
            n: {i: v for i, v in table.items() if i not in images} for n, table in tables.items()
        }
        edited[path] = record.model_copy(update=kept)
    for path in filter(Path.exists, edited):
        edited[path].save(path, indent=None)
    for path in (*study.training.values(), study.held_out, study.audit, study.audit_page):
        path.unlink(missing_ok=True)
    for folder in (study.evaluation, study.private / "checkpoints"):
        shutil.rmtree(folder, ignore_errors=True)
    for path in list(study.worksheets.rglob("*")):
        if path.stem in images or path == study.outline_tasks or is_unedited(path):
            path.unlink()
