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
    lines = [
        _index_text(name, prediction, part)
        for part in model.parts
        for name in part.protocol.indices
        if name in prediction.indices
    ]
    for name, flags in prediction.withheld.items():
        reason = "; ".join(FLAGS[flag] for flag in flags)
        lines.append(f"{model.protocol.indices[name].title} not measured: {reason}")
    if measured.reason:
        subject = "regions " if lines else ""
        lines.append(f"{subject}not measured: {measured.reason}")
    return lines


def references(measured: Measured, model: Model) -> Iterator[str]:
    if not measured.breed:
        return
    for name in measured.prediction.indices:
        index = model.protocol.indices[name]
        if known := index.references.get(measured.breed):
            yield (
                f"In {known.n} healthy dogs of the breed ({measured.breed}), {index.title} was "
                f"{known.mean:g} with a standard deviation of {known.sd:g} ({known.source})."
            )
        elif index.references:
            yield f"Corvet has no reference of {index.title} for this breed ({measured.breed})."


def value_text(value: float, name: str, protocol: Protocol) -> str:
    """Format a value, with more digits where rounding would carry it over a cutoff."""
    cutoffs = protocol.indices[name].clinical_cutoffs
    for text in (protocol.text(value, name), *(f"{value:.{digits}f}" for digits in range(3, 10))):
        if all(cutoff.reached(float(text)) == cutoff.reached(value) for cutoff in cutoffs):
            return text
    return str(value)


def _index_text(name: str, prediction: Prediction, part: Measurer) -> str:
    protocol = part.protocol
    past = prediction.cutoffs_reached.get(name, {})
    index = protocol.indices[name]
    text = f"{index.title} {value_text(prediction.indices[name], name, protocol)}"
    if interval := part.calibration.intervals.get(name):
        low, high = (protocol.text(end, name) for end in prediction.intervals[name])
        text += f" ({interval.level:.0%} interval {low} to {high})"
    elif part.calibration.intervals and protocol.is_scale_free(name):
        text += " (no interval: no validation film was given this index)"
    elif part.calibration.intervals:
        text += " (no interval: it changes with the film's framing)"
    elif not prediction.notice:  # the starter's notice says this once for all indices
        text += " (no interval: this model has not been validated)"
    if reached := [cutoff for cutoff in index.clinical_cutoffs if past.get(cutoff.name)]:
        highest = max(reached, key=lambda cutoff: cutoff.value)
        text += f", past the cutoff {highest.value:g} (for use {highest.name.replace('_', ' ')})"
    if fitted := part.calibration.cutoffs.get(name):
        endpoint = fitted[0].endpoint
        if past[f"{endpoint}_rule_in"]:
            place = "above the rule-in cutoff"
        elif not past[f"{endpoint}_rule_out"]:
            place = "under the rule-out cutoff"
        else:
            place = "between the rule-out and rule-in cutoffs"
        text += f", {place} fitted to echo ({endpoint})"
    if name == protocol.main_index and name in prediction.buchanan:
        text += f", or {protocol.text(prediction.buchanan[name], name)} by Buchanan's method"
    return text
