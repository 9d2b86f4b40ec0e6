"""A task is one kind of mark that is read, audited, trained and scored: points or regions."""

from dataclasses import dataclass

from corvet.domain.protocol import Kind, Protocol
from corvet.domain.read import Drawing

# What follows the name of a task's settings, files and stages, as in `train_regions`.
SUFFIXES: dict[Kind, str] = {"points": "", "regions": "_regions"}


@dataclass(frozen=True, eq=False)
class Task:
    kind: Kind
    protocol: Protocol  # only the part that this task needs

    @classmethod
    def all_of(cls, protocol: Protocol) -> list[Task]:
        return [cls(kind, protocol.only(kind)) for kind in protocol.kinds]

    def is_in(self, drawing: Drawing) -> bool:
        return bool(getattr(drawing, self.kind))
