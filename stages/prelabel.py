"""Propose points and outlines for unread images with few-shot models."""

from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.labelling.outline_sheets import write_outline_sheets
from corvet.labelling.prelabels import Prelabels, refresh
from corvet.labelling.provenance import handout, record_offers
from corvet.labelling.tasks import tasks
from corvet.labelling.worksheet import write_worksheet
from corvet.stages.outputs import write_metrics
from corvet.study.folder import Study


def run(study: Study) -> str:
    manifest, labels = Manifest.load(study.manifest), Labels.load(study.labels)
    manifest, earlier = manifest.without(labels.rejected), Prelabels.load(study.prelabels)
    prelabels = refresh(study, manifest, labels, earlier)
    todo = {
        kind: list(tasks(study, manifest, labels.of(kind), prelabels.of(kind)))
        for kind in labels.kinds(study.protocol)
    }
    drawn = (handout(one) for found in prelabels.kinds.values() for one in found.images.values())
    record_offers(study, drawn)
    write_worksheet(study, todo.get("points", []))
    outlines = earlier.of("regions"), prelabels.of("regions")
    write_outline_sheets(study, manifest, todo.get("regions", []), *outlines)
    prelabels.save(study.prelabels, indent=None)
    made = [pair for kind in todo for pair in prelabels.of(kind).images.items()]
    proposed, doubtful = len(dict(made)), len({image for image, one in made if one.flags})
    write_metrics(study, "prelabel", {"prelabelled": proposed, "doubtful": doubtful})
    return f"{proposed} images pre-labelled, {doubtful} of them doubtful"
