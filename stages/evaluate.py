"""Fit the interval and cutoff on validation, score on test, and write the release."""

from corvet.evaluation.release import release
from corvet.reports import plot_data
from corvet.stages.outputs import WAITING, mark_skipped, was_skipped, write_metrics
from corvet.study.folder import Study


def run(study: Study) -> str:
    study.evaluation.mkdir(parents=True, exist_ok=True)
    if was_skipped(study.trained_model):
        mark_skipped(study.release)
        plot_data.write_cases(study.evaluation, None)
        plot_data.write_curve(study.evaluation, None)
        write_metrics(study, "metrics", {"skipped": True})
        return WAITING

    from corvet.reports.report import write_report  # matplotlib is slow to load

    card, evaluation, headline = release(study)
    write_report(study, card, evaluation, headline)
    figures = evaluation.metrics()
    write_metrics(study, "metrics", {"synthetic": evaluation.synthetic, **figures})
    if (error := figures.get(f"{evaluation.headline}_mae")) is None:
        return "no held-out image was given a number"
    images = f"{evaluation.headline} images{' (synthetic)' * evaluation.synthetic}"
    return (
        f"{card.protocol.main.title} is off by {card.protocol.text(error)} on average on {images}"
    )
