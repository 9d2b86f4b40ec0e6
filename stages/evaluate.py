"""Fit intervals and cutoffs, score them on other patients, and write the release."""

from collections.abc import Iterator

from corvet.evaluation.release import Release, release
from corvet.evaluation.results import release_metrics
from corvet.reports import plot_data
from corvet.stages.outputs import WAITING, mark_skipped, was_skipped, write_metrics
from corvet.study.folder import Study


def run(study: Study) -> str:
    study.evaluation.mkdir(parents=True, exist_ok=True)
    trained = [folder for folder in study.trained_model.values() if not was_skipped(folder)]
    if not trained:
        mark_skipped(study.release)
        plot_data.write_cases(study.evaluation / "cases.csv", None)
        plot_data.write_curve(study.evaluation / "roc.csv", None)
        write_metrics(study, "metrics", {"skipped": True})
        return WAITING

    from corvet.reports.report import write_report  # matplotlib is slow to load

    released = release(study, trained)
    write_report(study, released)
    synthetic = released.parts[0].evaluation.synthetic
    write_metrics(study, "metrics", {"synthetic": synthetic, **release_metrics(study.release)})
    mark = " (synthetic)" if synthetic else ""
    return "\n".join(line + mark for line in _summary(released))


def _summary(released: Release) -> Iterator[str]:
    for _, card, evaluation, _ in released.parts:
        title, split = card.protocol.main.title, evaluation.headline
        if (error := evaluation.metrics().get(f"{split}_mae")) is None:
            yield f"no held-out image was given a value of {title}"
        else:
            yield f"{title} is off by {card.protocol.text(error)} on average on {split} images"
    if not released.diagnosis:
        return
    indices = {name: i for part in released.parts for name, i in part.card.protocol.indices.items()}
    for split, echoed in released.diagnosis.cohorts.items():
        endpoint, results = next(iter(echoed.endpoints.items()))
        areas = [
            f"{index.title} {area.auc:.2f}"
            for name, index in indices.items()
            if (area := results.scores[name].auc)
        ]
        listed = ", ".join(areas) or "too few cases"
        yield f"AUC against echo ({endpoint}) on {echoed.patients} {split} patients: {listed}"
