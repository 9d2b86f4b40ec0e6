"""The record of which learnable films train and which validate."""

from corvet.domain.radiograph import Radiograph, Split
from corvet.util.documents import Record


class Splits(Record):
    """Entries are only ever added, so no film moves once it is placed."""

    images: dict[str, Split] = {}

    def of(self, film: Radiograph) -> Split:
        return self.images.get(film.id, film.split)
