"""Train the landmark model and export it to ONNX."""

from corvet.domain.cases import TrainingSet
from corvet.domain.protocol import Kind
from corvet.io.tables.write import write_table
from corvet.stages.outputs import mark_skipped
from corvet.study.folder import Study
from corvet.training.history import HISTORY_FILE, History
from corvet.training.in_study import fingerprint, learn


def run(study: Study, kind: Kind = "points") -> str:
    labelled = TrainingSet.load(study.training[kind])
    recipe = study.params.recipe(kind)
    folder = study.trained_model[kind]
    if labelled.labels:
        from corvet.registry.epochs import live_run  # MLflow is slow to load

        with live_run(study, recipe, fingerprint(study, labelled, recipe)) as log:
            learn(study, labelled, recipe, folder, name=folder.name, on_epoch=log)
    else:
        mark_skipped(folder)
    history = History.load(folder / HISTORY_FILE)
    rows = [
        (epoch.part, epoch.step, epoch.loss, epoch.validation_loss) for epoch in history.in_a_row()
    ]
    write_table(study.loss[kind], ("part", "step", "loss", "validation_loss"), rows)
    done = f"{history.steps} steps on {len(labelled.labels)} images"
    return done if rows else f"skipped until enough images have {kind}"
