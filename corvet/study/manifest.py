"""The manifest: every stored image, by pseudonym alone."""

from collections import defaultdict
from collections.abc import Container
from typing import Literal

from corvet.documents import Document, Record

# At ingestion, "train" is every patient who may be learnt from; `split` draws validation from them.
Split = Literal["train", "val", "test", "external"]
UNSEEN: tuple[Split, ...] = ("test", "external")


class Entry(Document):
    width: int
    height: int
    synthetic: bool
    split: Split
    patient: str  # the image's own id, where no table names its patient
    patient_ids: tuple[str, ...] = ()  # every pseudonym that a table gave it
    site: str | None = None  # a pseudonym

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width


class Manifest(Record):
    key_check: str | None = None  # tells whether a key is the one that made the pseudonyms
    images: dict[str, Entry] = {}

    @property
    def synthetic(self) -> bool:
        return any(entry.synthetic for entry in self.images.values())

    def patients(self) -> dict[str, list[str]]:
        images = defaultdict(list)
        for image, entry in self.images.items():
            images[entry.patient].append(image)
        return images

    def without(self, images: Container[str]) -> "Manifest":
        kept = {image: entry for image, entry in self.images.items() if image not in images}
        return self.model_copy(update={"images": kept})

    def learnable(self, image: str) -> bool:
        return image in self.images and self.images[image].split not in UNSEEN
