"""Propose points and outlines for unread images with few-shot models."""

from corvet.labelling.instructions import instructions
from corvet.labelling.outline_sheets import write_outline_sheets
from corvet.labelling.plan import load_plan
from corvet.labelling.prelabels import refresh
from corvet.labelling.proposals import Prelabels
from corvet.labelling.provenance import handout, record_handouts
from corvet.labelling.worksheet import write_worksheet
from corvet.stages.outputs import write_metrics
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.study.store import open_store


def run(study: Study) -> str:
    cohort, earlier = load_cohort(study), Prelabels.load(study.prelabels)
    prelabels = refresh(study, cohort, earlier)
    plan = load_plan(study, cohort, prelabels)
    todo = {task.kind: instructions(plan, task.kind) for task in cohort.labels.begun(study.tasks)}
    with open_store(study) as store:
        for proposals in prelabels.kinds.values():
            record_handouts(store, map(handout, proposals.images.values()))
        names = store.original_names()
    write_worksheet(study, todo.get("points", []), names)
    write_outline_sheets(study, cohort, todo.get("regions", []), names, earlier.of("regions"))
    prelabels.save(study.prelabels, indent=None)
    made = [pair for kind in todo for pair in prelabels.of(kind).images.items()]
    proposed = len(dict(made))
    doubtful = len({image for image, proposal in made if proposal.flags})
    write_metrics(study, "prelabel", {"prelabelled": proposed, "doubtful": doubtful})
    return f"{proposed} images pre-labelled, {doubtful} of them doubtful"
