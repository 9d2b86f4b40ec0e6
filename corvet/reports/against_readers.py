"""The report's section on one kind of label: the model against the readers."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from corvet.domain.read import as_arrays
from corvet.evaluation.release import ReleasedPart
from corvet.evaluation.results import Scores
from corvet.evaluation.scoring import Outcome, Outcomes
from corvet.inference.overlay import overlay
from corvet.io.images.decode import decode
from corvet.reports import plot_data, plots
from corvet.reports.pages import render
from corvet.stats import roc
from corvet.study.folder import Study
from corvet.training.history import HISTORY_FILE, History

COHORT_TITLES = {
    "test": "Test",
    "val": "Validation",
    "external": "External",
    "test_with_disputed": "Test, with disputed labels",
}


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    caption: str


def readers_section(study: Study, part: ReleasedPart, prefix: str) -> str:
    """`prefix` begins the name of each file that it writes."""
    folder, card, evaluation, scored = part
    history = History.load(folder / HISTORY_FILE)
    mark = " (synthetic)" if evaluation.synthetic else ""
    answered = scored.answered() if scored else None
    figures, curve = {}, None
    if answered and evaluation.headline:
        scores, index = evaluation.cohorts[evaluation.headline], card.protocol.main
        if scores.auc and index.classes:
            patients = answered.independent()
            curve = roc.curve(patients.model, patients.positive(index.classes))
        where = f"{COHORT_TITLES[evaluation.headline].lower()} set{mark}"
        figures = _plots(answered, scores, curve, where)
    figures["loss"] = plots.loss(history, title=f"Training{mark}")
    files = study.evaluation
    plot_data.write_cases(files / f"{prefix}cases.csv", answered, synthetic=evaluation.synthetic)
    plot_data.write_curve(files / f"{prefix}roc.csv", curve)
    return render(
        __file__,
        card=card,
        protocol=card.protocol,
        value=card.protocol.text,
        evaluation=evaluation,
        titles=COHORT_TITLES,
        steps=history.steps,
        plots={name: plots.save(plot, files / f"{prefix}{name}") for name, plot in figures.items()},
        galleries=_galleries(study, scored) if scored else {},
    )


def _plots(
    answered: Outcomes, scores: Scores, curve: plots.Curve | None, where: str
) -> dict[str, Figure]:
    protocol = answered.protocol
    figures = {}
    title = f"{protocol.main.title}: {where}"
    if scores.agreement:
        values = answered.readers, answered.model
        figures["bland_altman"] = plots.bland_altman(*values, scores.agreement, title=title)
    if scores.auc and curve:
        figures["roc"] = plots.roc([("", curve, scores.auc, scores.cutoff)], title=title)
    if scores.confusion and protocol.main.classes:
        figures["confusion"] = plots.confusion(
            scores.confusion, protocol.main.classes.names, title=title
        )
    for name, fit in scores.sizes.items():
        readers = [protocol.sizes(as_arrays(label.regions))[name] for label in answered.labels]
        model = [prediction.measurements[name] for prediction in answered.predictions]
        size = protocol.measurements[name]
        unit = "square pixels" if size.kind == "area" else "pixels"
        if not size.is_extent:
            figures[f"size_{name}"] = plots.sizes(
                np.array(readers), np.array(model), fit, unit, title=f"{size.title}: {where}"
            )
    return figures


def _galleries(study: Study, scored: Outcomes) -> dict[str, list[Picture]]:
    count, answered = study.params.evaluate.overlays, scored.answered()
    ranked = [answered.outcomes[n] for n in (-answered.errors).argsort(kind="stable")]
    refused = [outcome for outcome in scored.outcomes if not scored.measured(outcome)]
    middle = max(count, (len(ranked) - count) // 2)
    groups = {
        "Largest errors": ranked[:count],
        "Typical errors": ranked[middle : middle + count],
        "Not measured": refused[:count],
    }
    pictures = {
        title: [_picture(study, scored, outcome) for outcome in outcomes]
        for title, outcomes in groups.items()
        if outcomes
    }
    for n, picture in enumerate(pictures.get("Largest errors", []), 1):
        name = f"worst_{scored.protocol.main_index}_{n}.jpg"
        (study.evaluation / name).write_bytes(picture.jpeg)
    return pictures


def _picture(study: Study, scored: Outcomes, outcome: Outcome) -> Picture:
    protocol, case, prediction = scored.protocol, outcome.case, outcome.prediction
    pixels = decode(study.image(case.image)).pixels
    index = protocol.main_index
    answer = prediction.reason
    if scored.measured(outcome):
        answer = f"model {protocol.text(prediction.indices[index])}"
    jpeg = overlay(pixels, prediction, protocol, label=case.label)
    return Picture(
        jpeg, f"{case.image}: readers {protocol.text(case.label.indices[index])}, {answer}"
    )
