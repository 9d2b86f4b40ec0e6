"""The reading plan in words, for readers who work outside the app."""

from typing import NamedTuple

from corvet.domain.miscount import Miscount
from corvet.domain.names import UNNAMED_READER
from corvet.domain.protocol import Kind
from corvet.labelling.plan import Need, ReadingPlan


class Instruction(NamedTuple):
    need: Need
    text: str


def instructions(plan: ReadingPlan, kind: Kind) -> list[Instruction]:
    """Each film's first need alone, since all of a film's rows are signed together."""
    first: dict[str, Need] = {}
    for need in plan.needs(kind):
        first.setdefault(need.image, need)
    return [Instruction(need, _in_words(plan, need)) for need in first.values()]


def _in_words(plan: ReadingPlan, need: Need) -> str:
    if need.miscount:
        return _recount(need.miscount)
    if need.reason == "dispute":
        return "disputed: read again"
    if need.reason == "repeat":
        return f"repeat: read blind if you are {need.only}, and write 2 under session on each row"
    if need.prelabel:
        return "doubtful pre-label: check closely" if need.prelabel.flags else "correct pre-label"
    if need.owed_by and len(need.owed_by) >= need.reads:
        readers = " and ".join(sorted(need.owed_by))
        return f"audit round {plan.standings.round}: read blind, by {readers}"
    text = "read blind, by two readers" if need.reads > 1 else "read blind"
    if barred := sorted(need.barred - {UNNAMED_READER}):
        text += f", unless you are {' or '.join(barred)}"
    if need.reason == "anew":
        return f"audit round {plan.standings.round}: {text}"
    if not plan.cohort.radiographs[need.image].learnable:
        return f"test: {text}"
    return f"audit: {text}" if need.reason == "second" else text


def _recount(miscount: Miscount) -> str:
    text = f"disputed: {miscount.reason}. Correct it, or write yes under count_confirmed"
    if miscount.reader == UNNAMED_READER:  # which any named read replaces
        return text
    return f"{text}. Unless you are {miscount.reader}, write adjudication under session on each row"
