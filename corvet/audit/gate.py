"""Decide whether a study's labels may be trained on."""

from collections.abc import Iterator

from corvet.audit.agreement import Audit
from corvet.audit.verdict import Verdict
from corvet.domain.label import Label
from corvet.domain.protocol import Index, Kind
from corvet.stats.agreement import Agreement
from corvet.stats.icc import MAIN_FORM, Icc
from corvet.study.params import GateParams

# Fewer shared images than this are too noisy to stop a study on, unless they are all that it has.
TELLING = 10


def overall(kinds: dict[Kind, Verdict]) -> Verdict:
    """Combine the kinds' verdicts. Any failure stops the study, but a kind that waits does not."""
    precedence = ("failed", "unaudited", "passed", "waiting")
    ranked = sorted(kinds.items(), key=lambda pair: precedence.index(pair[1].outcome))
    reasons = [
        f"{kind.capitalize()}: {reason}" if len(kinds) > 1 else reason
        for kind, verdict in ranked
        for reason in verdict.reasons
    ]
    return ranked[0][1].model_copy(update={"reasons": reasons, "kinds": kinds})


def judge(audit: Audit, index: Index, rules: GateParams, labels: list[Label]) -> Verdict:
    """Judge one kind of label. `labels` are those outside the test set."""
    everyone = _widest(next(iter(audit.indices.values()), Agreement()), rules)
    blind = _widest(audit.blind or Agreement(), rules)
    basis = blind if blind.n >= min(rules.min_images, everyone.n) else everyone
    images_needed = 0 if len(labels) >= rules.min_labels else TELLING
    faults = list(_faults(basis, index, rules, images_needed=images_needed))
    if not faults and basis is not blind:
        faults = list(_faults(blind, index, rules, images_needed=TELLING))
    if not faults:
        faults = list(_biased(audit, index))
    verdict = Verdict(
        icc=basis.icc.get(MAIN_FORM), images=basis.n, round=audit.round, excluded=audit.excluded
    )
    if faults:
        outcome, reasons = "failed", [*faults, _ways_past(audit)]
    elif waits := list(_waits(audit, everyone, rules, labels)):
        outcome, reasons = "waiting", waits
    elif doubts := list(_doubts(audit, blind, rules, labels)):
        outcome, reasons = "unaudited", doubts
    else:
        outcome, reasons = "passed", [f"{_overall(blind)}."]
    return verdict.model_copy(update={"outcome": outcome, "reasons": reasons})


def _widest(agreement: Agreement, rules: GateParams) -> Agreement:
    """Let the one-way ICC stand in for ICC(A,1) where readers take turns and share few images."""
    if not (agreement.pooled and agreement.n < rules.min_images <= agreement.pooled.n):
        return agreement
    pooled = {"icc": {MAIN_FORM: agreement.pooled.icc}, "n": agreement.pooled.n, "readers": ()}
    return agreement.model_copy(update=pooled)


def _faults(
    agreement: Agreement, index: Index, rules: GateParams, *, images_needed: int
) -> Iterator[str]:
    icc = agreement.icc.get(MAIN_FORM) if agreement.n >= images_needed else None
    if icc and _under(icc.icc, rules):
        summary = _overall(agreement)
        yield f"The readers disagree on {index.title}: {summary}, under {rules.min_icc}."
    for pair in agreement.pairs:
        in_overall = bool(icc) and {pair.a, pair.b} <= set(agreement.readers)
        if pair.n < TELLING and not in_overall:
            continue
        if not in_overall and pair.icc and _under(pair.icc.icc, rules):
            yield (
                f"{pair.a} and {pair.b} disagree on {index.title}: "
                f"{_describe(pair.icc, pair.n)}, under {rules.min_icc}."
            )
        bias = pair.bland_altman.bias
        high, low = (pair.b, pair.a) if bias > 0 else (pair.a, pair.b)
        yield from _bias_fault(high, abs(bias), low, pair.n, index)


def _biased(audit: Audit, index: Index) -> Iterator[str]:
    """Catch a biased reader who shares only a few images with each of several others."""
    for reader in audit.readers:
        if reader.bias and reader.shared >= TELLING:
            bias = reader.bias.value
            yield from _bias_fault(reader.reader, bias, "the others", reader.shared, index)


def _bias_fault(reader: str, bias: float, others: str, images: int, index: Index) -> Iterator[str]:
    if index.bias_tolerance and round(abs(bias), 9) > index.bias_tolerance:
        direction = "higher" if bias > 0 else "lower"
        yield (
            f"{reader} reads {index.title} {abs(bias):.3f} {direction} than {others} on "
            f"{images} images, a bias past the tolerance of {index.bias_tolerance}."
        )


def _waits(
    audit: Audit, everyone: Agreement, rules: GateParams, labels: list[Label]
) -> Iterator[str]:
    usable = sum(not label.disputed for label in labels)
    if usable < rules.min_labels:
        disputed = f", and {len(labels) - usable} more are disputed" if len(labels) > usable else ""
        yield (
            f"Training needs {rules.min_labels} labelled images outside the test set; "
            f"there are {usable}{disputed}."
        )
    # Otherwise an empty new round would be a way round a failed audit.
    if audit.round > 1 and everyone.n < TELLING:
        yield (
            f"Audit round {audit.round} needs {TELLING} images read anew by two readers; "
            f"there are {everyone.n}."
        )


def _doubts(
    audit: Audit, blind: Agreement, rules: GateParams, labels: list[Label]
) -> Iterator[str]:
    if blind.n < rules.min_images:
        yield (
            f"An audit needs {rules.min_images} images that two named readers each read "
            f"independently, with no pre-label; there are {blind.n}."
        )
    elif _under(blind.icc[MAIN_FORM].low, rules):
        yield f"{_overall(blind)}: its lower bound is under {rules.min_icc}."
    else:
        pooled = [name for name, count in blind.shared.items() if count >= TELLING]
        paired = (name for pair in blind.pairs if pair.n >= TELLING for name in (pair.a, pair.b))
        audited = {*(blind.readers or pooled), *paired}
        alone = [label for label in labels if audited.isdisjoint(label.readers)]
        if names := sorted({name for label in alone for name in label.readers}):
            yield (
                f"{len(alone)} labels rest on {', '.join(names)} alone, who must share "
                f"{TELLING} blind reads with one other reader to be audited."
            )
    if old := sum(0 < label.oldest_read <= audit.after_read for label in labels):
        yield f"{old} labels rest on reads from before audit round {audit.round}: read them anew."


def _under(value: float | None, rules: GateParams) -> bool:
    """Count a missing ICC as too low: the formulas give none where readers hardly agree."""
    return value is None or value < rules.min_icc


def _overall(agreement: Agreement) -> str:
    return _describe(
        agreement.icc[MAIN_FORM], agreement.n, MAIN_FORM if agreement.readers else "ICC(1,1)"
    )


def _describe(icc: Icc, images: int, form: str = MAIN_FORM) -> str:
    value, low, high = (
        "undefined" if v is None else f"{v:.3f}" for v in (icc.icc, icc.low, icc.high)
    )
    return f"{form} is {value} (95% {low} to {high}) on {images} images"


def _ways_past(audit: Audit) -> str:
    return (
        "See `corvet agreement`. Then, in params.yaml, either name a reader under "
        "`readers.exclude`, or agree on the method, add "
        f"`{{after_read: {audit.last_read}, reason: ...}}` to `agreement.rounds` and read anew."
    )
