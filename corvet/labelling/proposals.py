"""The record of a study's pre-labels, which are a model's proposals and never labels."""

from corvet.domain.protocol import Kind
from corvet.inference.prediction import Prediction
from corvet.util.documents import Document, Record


class Proposals(Document):
    model: str | None = None  # the fingerprint of what made them
    images: dict[str, Prediction] = {}
    reading_order: list[str] = []  # every unread image outside the test set, most useful first


class Prelabels(Record):
    kinds: dict[Kind, Proposals] = {}

    def of(self, kind: Kind) -> Proposals:
        return self.kinds.get(kind, Proposals())

    def covers(self, image: str) -> bool:
        return any(image in proposals.images for proposals in self.kinds.values())
