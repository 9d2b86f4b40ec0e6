"""Decide whether a study's labels may be trained on."""

from collections.abc import Iterator

from corvet.audit.agreement import Audit
from corvet.audit.verdict import Verdict
from corvet.domain.label import Label
from corvet.domain.protocol import Index, Kind
from corvet.stats.agreement import MAIN_FORM, Agreement, Icc
from corvet.study.params import GateParams

# Fewer shared images than this are too noisy to stop a study on, unless they are all that it has.
TELLING = 10


def overall(kinds: dict[Kind, Verdict]) -> Verdict:
    """Any failure stops the study. A kind that waits does not hold up the other."""
    weight = ("failed", "unaudited", "passed", "waiting").index
    ranked = sorted(kinds.items(), key=lambda pair: weight(pair[1].outcome))
    reasons = [
        f"{kind.capitalize()}: {reason}" if len(kinds) > 1 else reason
        for kind, verdict in ranked
        for reason in verdict.reasons
    ]
    return ranked[0][1].model_copy(update={"reasons": reasons, "kinds": kinds})


def judge(audit: Audit, index: Index, rules: GateParams, labels: list[Label]) -> Verdict:
    """`labels` are those outside the test set."""
    read, usable = len(labels), sum(not label.disputed for label in labels)
    everyone = _widest(next(iter(audit.indices.values()), Agreement()), rules)
    blind = _widest(audit.blind or Agreement(), rules)
    basis = blind if blind.n >= min(rules.min_images, everyone.n) else everyone
    least = 0 if read >= rules.min_labels else TELLING
    faults = list(_faults(basis, index, rules, least=least))
    if basis is not blind:
        faults = faults or list(_faults(blind, index, rules, least=TELLING))
    faults = faults or list(_biased(audit, index))
    verdict = Verdict(
        icc=basis.icc.get(MAIN_FORM), images=basis.n, round=audit.round, excluded=audit.excluded
    )
    if faults:
        outcome, reasons = "failed", [*faults, _ways_past(audit)]
    elif waits := list(_waits(audit, everyone, rules, read=read, usable=usable)):
        outcome, reasons = "waiting", waits
    elif doubts := list(_doubts(audit, blind, rules, labels)):
        outcome, reasons = "unaudited", doubts
    else:
        outcome, reasons = "passed", [_overall(blind) + "."]
    return verdict.model_copy(update={"outcome": outcome, "reasons": reasons})


def _widest(found: Agreement, rules: GateParams) -> Agreement:
    """Readers who take turns share too few images. Then the one-way ICC stands in for A,1."""
    if not (found.pooled and found.n < rules.min_images <= found.pooled.n):
        return found
    pooled = {"icc": {MAIN_FORM: found.pooled.icc}, "n": found.pooled.n, "readers": ()}
    return found.model_copy(update=pooled)


def _faults(found: Agreement, index: Index, rules: GateParams, *, least: int) -> Iterator[str]:
    icc = found.icc.get(MAIN_FORM) if found.n >= least else None
    if icc and _under(icc.icc, rules):
        yield (f"The readers disagree on {index.title}: {_overall(found)}, under {rules.min_icc}.")
    for pair in found.pairs:
        in_overall = bool(icc) and {pair.a, pair.b} <= set(found.readers)
        if pair.n < TELLING and not in_overall:
            continue
        if not in_overall and pair.icc and _under(pair.icc.icc, rules):
            yield (
                f"{pair.a} and {pair.b} disagree on {index.title}: "
                f"{_describe(pair.icc, pair.n)}, under {rules.min_icc}."
            )
        bias = pair.bland_altman.bias
        if index.bias_tolerance and round(abs(bias), 9) > index.bias_tolerance:
            high, low = (pair.b, pair.a) if bias > 0 else (pair.a, pair.b)
            yield (
                f"{high} reads {index.title} {abs(bias):.3f} higher than {low} on {pair.n} images, "
                f"a bias past the tolerance of {index.bias_tolerance}."
            )


def _biased(audit: Audit, index: Index) -> Iterator[str]:
    """A reader who shares a few images with each of several others is in no telling pair."""
    for one in audit.readers:
        bias = one.bias.value if one.bias and one.shared >= TELLING else 0
        if index.bias_tolerance and round(abs(bias), 9) > index.bias_tolerance:
            way = "higher" if bias > 0 else "lower"
            yield (
                f"{one.reader} reads {index.title} {abs(bias):.3f} {way} than the others on "
                f"{one.shared} images, a bias past the tolerance of {index.bias_tolerance}."
            )


def _waits(
    audit: Audit, everyone: Agreement, rules: GateParams, *, read: int, usable: int
) -> Iterator[str]:
    if usable < rules.min_labels:
        disputed = f", and {read - usable} more are disputed" if read > usable else ""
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
    """The formulas give no value where readers hardly agree at all."""
    return value is None or value < rules.min_icc


def _overall(found: Agreement) -> str:
    return _describe(found.icc[MAIN_FORM], found.n, MAIN_FORM if found.readers else "ICC(1,1)")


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
