"""Train the landmark model and export it to ONNX."""

from statistics import fmean

from corvet.stages.outputs import WAITING, mark_skipped
from corvet.study.cases import TrainingSet
from corvet.study.folder import Study
from corvet.study.learning import learn
from corvet.tables import write_table

PLOTTED_POINTS = 100


def run(study: Study) -> str:
    labelled, losses = TrainingSet.load(study.training), []
    if labelled.points:
        losses = learn(study, labelled, study.params.train, study.trained_model)
    else:
        mark_skipped(study.trained_model)
    span = max(1, len(losses) // PLOTTED_POINTS)
    ends = range(span, len(losses) + 1, span)
    rows = [(end, round(fmean(losses[end - span : end]), 5)) for end in ends]
    write_table(study.loss, ("step", "loss"), rows)
    return f"{len(losses)} steps on {len(labelled.points)} images" if losses else WAITING
