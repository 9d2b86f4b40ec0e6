"""The stages that must run again for a reason that DVC cannot see, as in a clone."""

from pathlib import Path

from corvet.registry.versions import is_lost
from corvet.study.folder import Study
from corvet.study.safekeeping import displaced_stages


def lost_outputs(study: Study) -> dict[str, Path]:
    """Each such stage, with an output whose removal makes DVC run it."""
    metrics = {"ingest": "ingest", "import_reviews": "labels", "split": "split"}
    displaced = displaced_stages(study)
    lost = {
        stage: study.reports / f"{metrics[stage]}.json" for stage in metrics if stage in displaced
    }
    if not study.worksheets.exists():
        lost["prelabel"] = study.reports / "prelabel.json"
    if is_lost(study):
        lost["register"] = study.registration
    return lost
