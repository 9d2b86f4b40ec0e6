"""What a clone lacks, since two stages keep part of their work outside DVC."""

from pathlib import Path

from corvet.registry.versions import is_lost
from corvet.study.folder import Study


def lost_outputs(study: Study) -> dict[str, Path]:
    """Each stage that must run again for that reason, with one of its outputs."""
    lost = {} if study.worksheets.exists() else {"prelabel": study.reports / "prelabel.json"}
    return lost | ({"register": study.registration} if is_lost(study) else {})
