"""The gate's rules, and what it decided."""

from typing import Literal

from pydantic import Field, PositiveInt

from corvet.documents import Document, Record
from corvet.protocol.model import Kind
from corvet.stats.icc import Icc


class GateParams(Document):
    min_labels: int = Field(ge=2)
    min_icc: float = Field(ge=0, le=1)
    min_images: PositiveInt


class Verdict(Record):
    outcome: Literal["waiting", "failed", "unaudited", "passed"] = "waiting"
    reasons: list[str] = []
    icc: Icc | None = None
    images: int = 0  # that the ICC rests on
    round: int = 1
    excluded: dict[str, str] = {}
    kinds: dict[Kind, Verdict] = {}  # in a study's verdict, the one on each kind of label

    @property
    def open(self) -> bool:
        return self.outcome in ("unaudited", "passed")
