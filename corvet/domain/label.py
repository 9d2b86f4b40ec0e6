"""Labels: the consensus of each film's reads, or the reason that it has none."""

from pydantic import Field

from corvet.domain.annotation import Rejection
from corvet.domain.miscount import Miscount
from corvet.domain.protocol import Kind
from corvet.domain.read import Drawing
from corvet.domain.task import Task
from corvet.util.documents import Record


class Label(Drawing):
    """The mean of the readers' points, or of their outlines."""

    indices: dict[str, float]  # the mean of the readers' values
    readers: list[str]
    disputed: bool
    oldest_read: int = 0  # the number of the earliest read in it
    blind_reads: int = 0
    assisted: bool = False  # of a test film, when every read of it began from a pre-label
    adjudicated: bool = False
    miscounts: list[Miscount] = Field(default=[], exclude_if=lambda miscounts: not miscounts)

    @property
    def reason(self) -> str | None:
        """Why it is disputed."""
        if self.miscounts:
            return "; ".join(miscount.reason for miscount in self.miscounts)
        return "its readers disagree" if self.disputed else None


class Labels(Record):
    points: dict[str, Label] = {}
    regions: dict[str, Label] = {}
    rejected: dict[str, Rejection] = {}  # images that have no label for that reason

    def of(self, kind: Kind) -> dict[str, Label]:
        labels: dict[str, Label] = getattr(self, kind)
        return labels

    def on(self, image: str) -> list[Label]:
        return [labels[image] for labels in (self.points, self.regions) if image in labels]

    @property
    def images(self) -> list[str]:
        return list(self.points | self.regions)

    @property
    def disputed(self) -> int:
        return sum(any(label.disputed for label in self.on(image)) for image in self.images)

    @property
    def miscounted(self) -> int:
        return sum(bool(label.miscounts) for label in self.points.values())

    def begun(self, tasks: list[Task]) -> list[Task]:
        """The tasks that have labels, or else the one that the study would begin with."""
        return [task for task in tasks if self.of(task.kind)] or tasks[:1]
