"""The report's section on diagnostic accuracy, and the tables and plots behind it."""

from collections.abc import Iterator
from pathlib import Path

from corvet.domain.protocol import Protocol
from corvet.evaluation.diagnosis import READERS, Accuracy, Diagnosis
from corvet.evaluation.subjects import Sample, Subject
from corvet.io.tables import write_table
from corvet.reports import plots
from corvet.reports.pages import render
from corvet.stats import roc
from corvet.stats.roc import RATES
from corvet.study.folder import Study

VALUE_TITLES = {"la_ao": "LA/Ao", "lviddn": "LVIDDN"}
RULE_TITLES = {"youden": "Youden", "rule_out": "Rule out", "rule_in": "Rule in"}
COUNTS = ("true_positives", "false_positives", "false_negatives", "true_negatives")


def echo_section(study: Study, diagnosis: Diagnosis, subjects: dict[str, list[Subject]]) -> str:
    protocol = study.protocol
    pictures: dict[str, list[bytes]] = {}
    mark = " (synthetic)" if diagnosis.synthetic else ""
    titles = {name: index.title for name, index in protocol.indices.items()}
    titles |= {READERS + name: f"Readers' {title}" for name, title in titles.items()}
    definitions = {
        name: " and ".join(f"{VALUE_TITLES[value]} ≥ {least:g}" for value, least in rule.items())
        for name, rule in protocol.endpoints.items()
    }
    for split, cohort in diagnosis.cohorts.items():
        for endpoint, results in cohort.endpoints.items():
            curves = list(_curves(subjects[split], protocol, endpoint, results.scores, titles))
            title = f"{definitions[endpoint]}: {split}{mark}"
            if curves:
                path = study.evaluation / f"echo_roc_{split}_{endpoint}"
                pictures.setdefault(split, []).append(
                    plots.save(plots.roc(curves, title=title), path)
                )
    _write_tables(study.evaluation, diagnosis, subjects, protocol)
    return render(
        __file__,
        diagnosis=diagnosis,
        settings=study.params.evaluate,
        titles=titles,
        rules=RULE_TITLES,
        definitions=definitions,
        pictures=pictures,
        value=lambda number, score: protocol.text(number, score.removeprefix(READERS)),
    )


def _curves(
    subjects: list[Subject],
    protocol: Protocol,
    endpoint: str,
    scores: dict[str, Accuracy],
    titles: dict[str, str],
) -> Iterator[plots.RocLine]:
    for score, accuracy in scores.items():
        if accuracy.auc:
            sample = Sample.of(subjects, protocol.endpoints[endpoint], score)
            yield titles[score], roc.curve(sample.values(score), sample.truth), accuracy.auc, None


def _write_tables(
    folder: Path, diagnosis: Diagnosis, subjects: dict[str, list[Subject]], protocol: Protocol
) -> None:
    everyone = [subject for group in subjects.values() for subject in group]
    scores = sorted({name for subject in everyone for name in subject.scores})
    rows = [
        (
            *(case.patient, case.image, case.split, case.finding.days),
            *(case.finding.reaches(rule) for rule in protocol.endpoints.values()),
            *map(values.get, scores),
            diagnosis.synthetic,
        )
        for case, values in everyone
    ]
    header = ("patient", "image", "split", "days", *protocol.endpoints, *scores, "synthetic")
    write_table(folder / "echo_cases.csv", header, rows)
    rates = [f"{rate}{end}" for rate in RATES for end in ("", "_low", "_high")]
    cutoff = ("cutoff", "fitted_on", "threshold", "threshold_low", "threshold_high")
    header = ("split", "endpoint", "score", *cutoff, *COUNTS, *rates, "synthetic")
    write_table(folder / "echo_cutoffs.csv", header, _cutoff_rows(diagnosis))


def _cutoff_rows(diagnosis: Diagnosis) -> Iterator[list[object]]:
    for split, cohort in diagnosis.cohorts.items():
        for endpoint, results in cohort.endpoints.items():
            for score, accuracy in results.scores.items():
                for cutoff in accuracy.cutoffs:
                    row = [split, endpoint, score, cutoff.name, cutoff.fitted_on, cutoff.threshold]
                    row += cutoff.interval or (None, None)
                    row += [getattr(cutoff.table, name) for name in COUNTS]
                    for rate in (getattr(cutoff.table, name) for name in RATES):
                        row += [rate.value, rate.low, rate.high] if rate else [None] * 3
                    yield [*row, diagnosis.synthetic]
