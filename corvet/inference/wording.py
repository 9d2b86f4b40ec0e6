"""An answer in words."""

from collections.abc import Iterator

from corvet.domain.protocol import Protocol
from corvet.inference.batch import Measured
from corvet.inference.flags import FLAGS
from corvet.inference.measurer import Measurer
from corvet.inference.model import Model
from corvet.inference.prediction import Prediction


def statements(measured: Measured, model: Model) -> list[str]:
    prediction = measured.prediction
    said = [
        _index_text(name, prediction, part)
        for part in model.parts
        for name in part.protocol.indices
        if name in prediction.indices
    ]
    for name, flags in prediction.withheld.items():
        reason = "; ".join(FLAGS[flag] for flag in flags)
        said.append(f"{model.protocol.indices[name].title} not measured: {reason}")
    if measured.reason:
        said.append(f"{'regions ' * bool(said)}not measured: {measured.reason}")
    return said


def references(measured: Measured, model: Model) -> Iterator[str]:
    for name in measured.prediction.indices if measured.breed else ():
        index = model.protocol.indices[name]
        if known := index.references.get(measured.breed or ""):
            yield (
                f"In {known.n} healthy dogs of the breed ({measured.breed}), {index.title} was "
                f"{known.mean:g} with a standard deviation of {known.sd:g} ({known.source})."
            )
        elif index.references:
            yield f"Corvet has no reference of {index.title} for this breed ({measured.breed})."


def value_text(value: float, name: str, protocol: Protocol) -> str:
    """With more digits where rounding would carry it over a cutoff."""
    cutoffs = protocol.indices[name].clinical_cutoffs
    texts = protocol.text(value, name), *(f"{value:.{digits}f}" for digits in range(3, 10))
    return next(
        (t for t in texts if all(one.reached(float(t)) == one.reached(value) for one in cutoffs)),
        str(value),
    )


def _index_text(name: str, prediction: Prediction, part: Measurer) -> str:
    protocol, past = part.protocol, prediction.cutoffs_reached.get(name, {})
    index = protocol.indices[name]
    text = f"{index.title} {value_text(prediction.indices[name], name, protocol)}"
    if interval := part.calibration.intervals.get(name):
        low, high = (protocol.text(end, name) for end in prediction.intervals[name])
        text += f" ({interval.level:.0%} interval {low} to {high})"
    elif part.calibration.intervals and protocol.is_scale_free(name):
        text += " (no interval: no validation film was given this index)"
    elif part.calibration.intervals:
        text += " (no interval: it changes with the film's framing)"
    elif not prediction.notice:  # which says so once for all
        text += " (no interval: this model has not been validated)"
    if reached := [cutoff for cutoff in index.clinical_cutoffs if past.get(cutoff.name)]:
        highest = max(reached, key=lambda cutoff: cutoff.value)
        text += f", past the cutoff {highest.value:g} (for use {highest.name.replace('_', ' ')})"
    if fitted := part.calibration.cutoffs.get(name):
        endpoint, place = fitted[0].endpoint, "between the rule-out and rule-in cutoffs"
        if past[f"{endpoint}_rule_in"]:
            place = "above the rule-in cutoff"
        elif not past[f"{endpoint}_rule_out"]:
            place = "under the rule-out cutoff"
        text += f", {place} fitted to echo ({endpoint})"
    if name == protocol.main_index and name in prediction.buchanan:
        text += f", or {protocol.text(prediction.buchanan[name], name)} by Buchanan's method"
    return text
