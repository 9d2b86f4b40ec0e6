"""Propose points for unread images with a few-shot model."""

from corvet.labels.consensus import Labels
from corvet.stages.outputs import write_metrics
from corvet.study.folder import Study
from corvet.study.manifest import Manifest
from corvet.study.prelabels import refresh
from corvet.study.worksheet import write_worksheet


def run(study: Study) -> str:
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    prelabels = refresh(study, manifest, labels)
    write_worksheet(study, manifest, labels, prelabels)
    proposed = len(prelabels.images)
    doubtful = sum(bool(prediction.flags) for prediction in prelabels.images.values())
    write_metrics(study, "prelabel", {"prelabelled": proposed, "doubtful": doubtful})
    return f"{proposed} images pre-labelled, {doubtful} of them doubtful"
