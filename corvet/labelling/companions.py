"""Find the other regions of a read, since masks come one region to a file."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from corvet.domain.read import Drawing, NamedOutlines, Read
from corvet.ingest.matching import Matcher, NoMatchError
from corvet.study.store_schema import Row


class Companions:
    def __init__(self, pending: Iterable[Row], matcher: Matcher, logged: Iterable[Read]) -> None:
        self._logged: dict[tuple[str, ...], NamedOutlines] = defaultdict(dict)
        self._added: dict[tuple[str, ...], NamedOutlines] = defaultdict(dict)
        self._filed: dict[tuple[object, ...], NamedOutlines] = defaultdict(dict)
        for read in sorted(logged, key=lambda read: read.number):
            self.remember(read)
        for row in pending:
            read = Read.model_validate_json(row.content)
            if read.regions:
                with suppress(NoMatchError):
                    whose = matcher.find(row), read.reader, read.purpose
                    self._added[*whose, row.batch] |= read.regions
                    self._filed[*whose, row.submission] |= read.regions

    def remember(self, read: Read) -> None:
        if read.regions:
            self._logged[read.image, read.reader, read.purpose] |= read.regions

    def joined(self, row: Row, read: Read) -> Drawing:
        """Add to a region the others of its file, or else of its batch, or else from before."""
        if not read.regions:
            return read
        whose = read.image, read.reader, read.purpose
        with_it = self._added[*whose, row.batch] | self._filed[*whose, row.submission]
        return Drawing(regions=self._logged[whose] | with_it | read.regions)
