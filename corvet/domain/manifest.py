"""The manifest: the record of every stored film."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import Any

from corvet.domain.particulars import Particulars
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import Side
from corvet.errors import Cause
from corvet.util.documents import Document, Record


class WithdrawnDog(Document):
    """What tells a withdrawn dog from another that has the same id."""

    id: str  # the pseudonym of the id at its site
    patient: str  # the dog's own, which differs if it shared the id
    particulars: Particulars


class Withdrawn(Record):
    """Enough to know withdrawn patients if they come again."""

    images: dict[str, str] = {}  # each one's perceptual hash
    patients: list[str] = []
    requests: list[str] = []  # the images that a person named, and that no run found later
    dogs: list[WithdrawnDog] = []

    def __or__(self, other: Withdrawn) -> Withdrawn:
        return Withdrawn(
            images=dict(sorted((self.images | other.images).items())),
            patients=sorted({*self.patients, *other.patients}),
            requests=sorted({*self.requests, *other.requests}),
            dogs=list(dict.fromkeys([*self.dogs, *other.dogs])),
        )

    def covers(self, film: Radiograph) -> bool:
        names = (film.id, film.patient, *film.twins, *film.patient_ids)
        return any(name in self.images or name in self.patients for name in names)


class Manifest(Record):
    key_check: str | None = None  # tells whether a key is the one that made the pseudonyms
    images: dict[str, Radiograph] = {}
    # Stored films that turned out to show something else. They are kept, with their reads, in case
    # that is corrected, and nothing reads, trains on or scores them.
    set_aside: dict[str, Radiograph] = {}
    preferred_side: Side = "right"
    tagged_sites: list[str] = []  # those that only DICOM tags have named
    excluded: dict[str, Cause] = {}  # by a hash of the file, or by a stored film's id
    withdrawn: Withdrawn = Withdrawn()

    def model_post_init(self, context: Any) -> None:
        for image, film in self.images.items():
            if not film.id:  # Release 0.1.0 wrote the id only as the key.
                self.images[image] = film.model_copy(update={"id": image})

    @property
    def stored(self) -> dict[str, Radiograph]:
        return self.images | self.set_aside

    @property
    def unseen(self) -> set[str]:
        """The test and external films."""
        return {image for image, film in self.images.items() if not film.learnable}

    @property
    def synthetic(self) -> bool:
        return any(film.synthetic for film in self.images.values())

    def with_films_of(self, other: Manifest) -> Manifest:
        """Join two copies that have both grown. Of one film, the later record stands."""

        def progress(film: Radiograph) -> tuple[int, bool, bool]:
            return film.storage_version, film.blanked is not None, not film.learnable

        films = self.stored
        for image, film in other.stored.items():
            if image not in films or progress(film) > progress(films[image]):
                films[image] = film
        changes = {
            "key_check": self.key_check or other.key_check,
            "images": {image: film for image, film in films.items() if not film.set_aside},
            "set_aside": {image: film for image, film in films.items() if film.set_aside},
            "tagged_sites": sorted({*self.tagged_sites, *other.tagged_sites}),
            "withdrawn": self.withdrawn | other.withdrawn,
        }
        return self.model_copy(update=changes)

    def without(self, images: Container[str]) -> Manifest:
        def kept(films: dict[str, Radiograph]) -> dict[str, Radiograph]:
            return {image: film for image, film in films.items() if image not in images}

        return self.model_copy(
            update={"images": kept(self.images), "set_aside": kept(self.set_aside)}
        )


def split_groups(films: Mapping[str, Radiograph]) -> dict[str, list[Radiograph]]:
    """The films that must share a split: a patient's, and those of any who may be the same dog."""
    names = connect({image: (film.patient, *film.maybe_same) for image, film in films.items()})
    groups = defaultdict(list)
    for image, film in films.items():
        groups[names[image]].append(film)
    return groups


def connect(links: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Give one name to all films that links join. It is a patient's pseudonym if there is one."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (parent := parents.get(name, name)) != name:
            parents[name] = parents.get(parent, parent)
            name = parents[name]
        return name

    for image, others in links.items():
        for other in others:
            first, second = sorted((root(image), root(other)), key=lambda n: (n[0] != "p", n))
            parents[second] = first
    return {image: root(image) for image in links}
