"""Each film's site, and the patient ids that its tags and the tables give it."""

from collections import defaultdict
from typing import NamedTuple

from corvet.domain.manifest import Manifest
from corvet.domain.names import is_id, plain_name
from corvet.ingest.evidence import Evidence, ignored_tags, site_of
from corvet.io.image_names import tidy_path, without_suffix
from corvet.study.key import Key
from corvet.study.params import IngestParams


class GivenId(NamedTuple):
    image: str
    site: str  # a pseudonym, or empty
    name: str  # the id, as plain text
    batch: str | None  # of the DICOM file; None where a table gave the id


class GivenIds:
    def __init__(
        self, key: Key, manifest: Manifest, evidence: Evidence, settings: IngestParams
    ) -> None:
        self._key, self._evidence = key, evidence
        self.sites = {image: film.site or "" for image, film in manifest.stored.items()}
        self.tagged_sites = set(manifest.tagged_sites)
        # A site that `corvet add` was given comes last, and so wins.
        for source in sorted(evidence.sources, key=lambda source: bool(source.site)):
            if site := site_of(key, source.site, source.institution):
                self.sites[source.image] = site
                if not source.site:
                    self.tagged_sites.add(site)
        tagged = {
            (source.image, name): source.batch
            for source in evidence.sources
            if is_id(name := plain_name(source.patient))
        }
        self._take_stated_sites(list(tagged))
        self.untrusted = {
            image
            for image, site in self.sites.items()
            if "patient" in ignored_tags(settings, key, site)
        }
        trusted = {pair: batch for pair, batch in tagged.items() if pair[0] not in self.untrusted}
        batches: dict[tuple[str, str], str | None] = dict.fromkeys(self._stated_ids()) | trusted
        self.ids = [
            GivenId(image, self.sites[image], name, batch)
            for (image, name), batch in batches.items()
        ]

    def _take_stated_sites(self, tagged: list[tuple[str, str]]) -> None:
        """A table that gives one of a patient's films a site gives it to them all."""
        rows = (row for pairs in self._evidence.rows.values() for row, _ in pairs)
        stated = {row.image: self._key.site(row.site) for row in rows if row.site}
        films = defaultdict(list)
        for image, name in tagged:
            films[self.sites[image], name].append(image)
        for images in films.values():
            if len(given := {stated[image] for image in images if image in stated}) == 1:
                self.sites |= dict.fromkeys(images, given.pop())
        self.sites |= stated

    def _stated_ids(self) -> list[tuple[str, str]]:
        """The last file to name an image stands, so that a wrong id can be corrected."""
        stated = []
        for image, pairs in self._evidence.rows.items():
            by_name = defaultdict(list)
            for row, says in pairs:
                if says.patient:
                    by_name[without_suffix(tidy_path(row.reference))].append((row, says.patient))
            for given in by_name.values():
                last = given[-1][0].submission
                stated += [(image, name) for row, name in given if row.submission == last]
        return stated
