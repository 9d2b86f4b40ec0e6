"""What the gate decided about a study's readers."""

from typing import Literal

from corvet.domain.protocol import Kind
from corvet.stats.icc import Icc
from corvet.util.documents import Record


class Verdict(Record):
    outcome: Literal["waiting", "failed", "unaudited", "passed"] = "waiting"
    reasons: list[str] = []
    icc: Icc | None = None
    images: int = 0  # how many the ICC rests on
    round: int = 1
    excluded: dict[str, str] = {}
    kinds: dict[Kind, Verdict] = {}  # in a study's verdict, the one on each kind of label

    @property
    def open(self) -> bool:
        return self.outcome in ("unaudited", "passed")
