"""The manifest: every stored image, by pseudonym alone."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Literal

from corvet.domain.near_copies import twins
from corvet.domain.traits import Traits
from corvet.errors import Cause
from corvet.util.documents import Document, Record

# At ingestion, "train" is every patient who may be learnt from; `split` draws validation from them.
Split = Literal["train", "val", "test", "external"]
UNSEEN: tuple[Split, ...] = ("test", "external")


class Entry(Document):
    width: int
    height: int
    synthetic: bool
    split: Split
    patient: str  # an image's id, where nothing names its patient
    patient_ids: tuple[str, ...] = ()  # every pseudonym that its tags or a table gave it
    site: str | None = None  # a pseudonym
    traits: Traits = Traits()
    imprint: str = ""
    twins: tuple[str, ...] = ()  # near copies that were here when it came
    flaws: tuple[str, ...] = ()
    blanked: int | None = 0  # lines of text; None where it was not searched

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width


class Withdrawn(Record):
    """Enough to know these patients if they come again."""

    images: dict[str, str] = {}  # each one's imprint
    patients: list[str] = []
    requests: list[str] = []  # the images that a person named, and that no run found later

    def __or__(self, other: Withdrawn) -> Withdrawn:
        return Withdrawn(
            images=dict(sorted((self.images | other.images).items())),
            patients=sorted({*self.patients, *other.patients}),
            requests=sorted({*self.requests, *other.requests}),
        )

    def covers(self, image: str, entry: Entry) -> bool:
        names = (image, entry.patient, *entry.twins, *entry.patient_ids)
        return any(name in self.images or name in self.patients for name in names)


class Manifest(Record):
    key_check: str | None = None  # tells whether a key is the one that made the pseudonyms
    images: dict[str, Entry] = {}
    tagged_sites: list[str] = []  # those that only DICOM tags have named
    excluded: dict[str, Cause] = {}  # by a hash of the file
    withdrawn: Withdrawn = Withdrawn()

    @property
    def synthetic(self) -> bool:
        return any(entry.synthetic for entry in self.images.values())

    @property
    def unsearched(self) -> int:
        """Images that keep any burnt-in text."""
        return sum(entry.blanked is None for entry in self.images.values())

    def patients(self) -> dict[str, list[str]]:
        images = defaultdict(list)
        for image, entry in self.images.items():
            images[entry.patient].append(image)
        return images

    def patients_shown_in(self, imprints: Sequence[str]) -> set[str]:
        """Those with a copy of any of these films, which are given by their perceptual hashes."""
        own = {image: entry.imprint for image, entry in self.images.items() if entry.imprint}
        copies = twins({imprint: imprint for imprint in imprints}, own).values()
        return {self.images[image].patient for like in copies for image in like & own.keys()}

    def sites(self) -> dict[str, bool]:
        """Whether the tags alone named each."""
        given = {entry.site: False for entry in self.images.values() if entry.site}
        return given | dict.fromkeys(self.tagged_sites, True)

    def without(self, images: Container[str]) -> Manifest:
        kept = {image: entry for image, entry in self.images.items() if image not in images}
        return self.model_copy(update={"images": kept})

    def learnable(self, image: str) -> bool:
        return image in self.images and self.images[image].split not in UNSEEN
