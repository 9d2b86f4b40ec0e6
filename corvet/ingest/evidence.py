"""All that this machine's tags and tables say about each stored film."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from corvet.domain.names import plain_name
from corvet.domain.traits import Stated, Tags
from corvet.ingest.films import Outcome, file_mark
from corvet.ingest.patient_tables import Description
from corvet.study.key import Key
from corvet.study.params import IngestParams
from corvet.study.store import Store
from corvet.study.store_schema import Row, Source


class DescribedRow(NamedTuple):
    row: Row
    says: Description


def described(rows: Iterable[Row]) -> list[DescribedRow]:
    return [DescribedRow(row, Description.model_validate_json(row.content)) for row in rows]


def stated_in(rows: Iterable[DescribedRow]) -> Stated:
    """A later row corrects an earlier one."""
    stated = Stated()
    for _, says in rows:
        stated = says.stated.over(stated)
    return stated


def site_of(key: Key, given: str, institution: str) -> str:
    return key.site(given or plain_name(institution))


def ignored_tags(settings: IngestParams, key: Key, site: str) -> set[str]:
    """The tags that are not believed at a site, which the settings name plainly or by pseudonym."""
    ignored: set[str] = set(settings.ignore_tags)
    for name, tags in settings.ignore_tags_at.items():
        if site and site in (name, key.site(plain_name(name))):
            ignored.update(tags)
    return ignored


class Evidence:
    def __init__(
        self, store: Store, outcomes: Mapping[str, Outcome], images: Iterable[str]
    ) -> None:
        images = set(images)
        self.sources: list[Source] = [s for s in store.sources() if s.image in images]
        tags = {file_mark(content): outcome.tags for content, outcome in outcomes.items()}
        self.tags: dict[str, Tags] = {}  # from the first file that had any
        self.origins: dict[str, str] = {}
        for source in self.sources:
            self.origins.setdefault(source.image, source.origin)
            if given := tags.get(source.mark):
                self.tags.setdefault(source.image, given)
        self.rows: dict[str, list[DescribedRow]] = defaultdict(list)  # that name the film
        for pair in described(store.rows("film", matched=True)):
            if pair.row.image in images:
                self.rows[pair.row.image].append(pair)

    def name_of(self, image: str) -> str:
        return self.origins.get(image, image)

    def identities(self, image: str) -> list[tuple[str, str]]:
        """Each version of a table that gives the film an identity, with the word."""
        rows = self.rows.get(image, ())
        return [(f"{r.origin} {r.submission}", says.identity) for r, says in rows if says.identity]
