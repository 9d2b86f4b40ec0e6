"""Load a study's records as they stand, and join them."""

from corvet.domain.cohort import Cohort
from corvet.domain.echo import Findings
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.domain.splits import Splits
from corvet.study.folder import Study


def load_cohort(study: Study) -> Cohort:
    return Cohort(
        Manifest.load(study.manifest),
        Labels.load(study.labels),
        Splits.load(study.splits),
        Findings.load(study.echo),
    )
