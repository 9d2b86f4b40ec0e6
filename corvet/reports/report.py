"""The evaluation as one self-contained page, with its plots beside it as files."""

import base64
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from corvet.evaluation.results import Evaluation
from corvet.evaluation.scoring import Cohort, Outcome
from corvet.images.decode import decode
from corvet.learn.history import HISTORY_FILE, History
from corvet.measure.card import ModelCard
from corvet.reports import plot_data, plots
from corvet.reports.overlay import overlay
from corvet.stats import roc
from corvet.study.folder import Study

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


def write_report(
    study: Study, card: ModelCard, evaluation: Evaluation, cohort: Cohort | None
) -> None:
    """`cohort` is the headline one."""
    history = History.load(study.release / HISTORY_FILE)
    figures = _plots(study, evaluation, cohort, history)
    for name, png in figures.items():
        (study.evaluation / f"{name}.png").write_bytes(png)
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["value"] = card.protocol.text
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    page = environment.from_string(template).render(
        card=card,
        protocol=card.protocol,
        evaluation=evaluation,
        titles=COHORT_TITLES,
        steps=history.steps,
        plots=figures,
        galleries=_galleries(study, cohort) if cohort else {},
    )
    study.report.write_text(page, encoding="utf-8")


def _plots(
    study: Study, evaluation: Evaluation, cohort: Cohort | None, history: History
) -> dict[str, bytes]:
    mark = " (synthetic)" if evaluation.synthetic else ""
    figures, curve = {}, None
    answered = cohort and cohort.answered()
    if answered and evaluation.headline:
        scores, index = evaluation.cohorts[evaluation.headline], answered.protocol.main
        title = f"{index.title}: {COHORT_TITLES[evaluation.headline].lower()} set{mark}"
        if scores.agreement:
            values = answered.readers, answered.model
            figures["bland_altman"] = plots.bland_altman(*values, scores.agreement, title=title)
        if scores.auc and index.classes:
            patients = answered.independent()
            curve = roc.curve(patients.model, patients.positive(index.classes))
            figures["roc"] = plots.roc(*curve, scores.auc, scores.cutoff, title=title)
        if scores.confusion and index.classes:
            figures["confusion"] = plots.confusion(
                scores.confusion, index.classes.names, title=title
            )
    plot_data.write_cases(study.evaluation, answered, synthetic=evaluation.synthetic)
    plot_data.write_curve(study.evaluation, curve)
    figures["loss"] = plots.loss(history, title=f"Training{mark}")
    return figures


def _galleries(study: Study, cohort: Cohort) -> dict[str, list[Picture]]:
    count, answered = study.params.evaluate.overlays, cohort.answered()
    order = (-abs(answered.model - answered.readers)).argsort(kind="stable")
    ranked = [answered.outcomes[n] for n in order]
    middle = max(count, (len(ranked) - count) // 2)
    groups = {
        "Largest errors": ranked[:count],
        "Typical errors": ranked[middle : middle + count],
        "Not measured": [one for one in cohort.outcomes if one.prediction.flags][:count],
    }
    return {
        title: [_picture(study, cohort, one) for one in outcomes]
        for title, outcomes in groups.items()
        if outcomes
    }


def _picture(study: Study, cohort: Cohort, outcome: Outcome) -> Picture:
    protocol, case, prediction = cohort.protocol, outcome.case, outcome.prediction
    pixels = decode(study.image(case.image)).pixels
    answer = prediction.reason or (
        f"model {protocol.text(prediction.indices[protocol.main_index])}"
    )
    readers = protocol.text(case.label.indices[protocol.main_index])
    jpeg = overlay(pixels, prediction, protocol, label=case.label.points)
    return Picture(jpeg, f"{case.image}: readers {readers}, {answer}")
