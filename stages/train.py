"""Train the landmark model and export it to ONNX."""

from corvet.learn.history import HISTORY_FILE, History
from corvet.stages.outputs import WAITING, mark_skipped
from corvet.study.cases import TrainingSet
from corvet.study.folder import Study
from corvet.study.learning import fingerprint, learn
from corvet.tables import write_table


def run(study: Study) -> str:
    labelled, recipe = TrainingSet.load(study.training), study.params.train
    if labelled.points:
        from corvet.registry.epochs import live_run  # MLflow is slow to load

        with live_run(study, fingerprint(study, labelled, recipe)) as log:
            learn(study, labelled, recipe, study.trained_model, on_epoch=log)
    else:
        mark_skipped(study.trained_model)
    history = History.load(study.trained_model / HISTORY_FILE)
    rows = [(one.part, one.step, one.loss, one.validation_loss) for one in history.in_a_row()]
    write_table(study.loss, ("part", "step", "loss", "validation_loss"), rows)
    return f"{history.steps} steps on {len(labelled.points)} images" if rows else WAITING
