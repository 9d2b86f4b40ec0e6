"""history.json: the losses of each epoch of training."""

from itertools import accumulate

from corvet.util.documents import Document, Record

HISTORY_FILE = "history.json"


class Epoch(Document):
    part: str  # a model is trained in parts, each with its own schedule
    step: int  # the steps done in this part
    loss: float
    validation_loss: float | None = None

    @property
    def summary(self) -> str:
        checked = "" if self.validation_loss is None else f", {self.validation_loss:.3f} held out"
        return f"loss {self.loss:.3f}{checked}"


class History(Record):
    epochs: list[Epoch] = []

    @property
    def steps(self) -> int:
        return self.in_a_row()[-1].step if self.epochs else 0

    def in_a_row(self) -> list[Epoch]:
        """The epochs, with their steps counted from the start of the first part."""
        lengths = {epoch.part: epoch.step for epoch in self.epochs}
        starts = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
        return [
            epoch.model_copy(update={"step": starts[epoch.part] + epoch.step})
            for epoch in self.epochs
        ]
