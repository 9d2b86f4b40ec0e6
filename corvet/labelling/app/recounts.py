"""Check a drawing's count of vertebrae, and keep the answer so that its save need not wait."""

from functools import lru_cache

from corvet.domain.read import Read
from corvet.errors import CorvetError
from corvet.labelling.count_check import CountCheck
from corvet.study.folder import Study

KEPT = 8  # films, and as many answers: one for each reader at work

type Placed = tuple[tuple[str, tuple[float, float]], ...]


class Recounts:
    def __init__(self, study: Study) -> None:
        self._check = CountCheck(study)
        self._film = lru_cache(KEPT)(self._check.film)
        self._answer = lru_cache(KEPT)(self._count)

    def miscount(self, read: Read) -> int | None:
        """Return the whole vertebrae that the line spans, if that is clearly the wrong number."""
        if not self._check.applies_to(read):
            return None
        try:
            return self._answer(read.image, tuple(sorted(read.points.items())))
        except CorvetError:
            return None  # A missing disc finder must not cost a read. The next run reports it.

    def _count(self, image: str, points: Placed) -> int | None:
        read = Read(image=image, points=dict(points), reader="", shown="unknown", time=None)
        return self._check.miscount(self._film(image), read)
