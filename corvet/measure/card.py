"""model.json: all that a model folder holds beside its weights."""

from pathlib import Path
from typing import Literal, Self

from corvet.documents import Document
from corvet.errors import BadFileError
from corvet.protocol.model import Protocol
from corvet.recipe import AnyRecipe

CARD_FILE = "model.json"
NETWORK_FILE = "model.onnx"
ZOOM_FILE = "zoom.onnx"
REGIONS_FOLDER = "regions"  # within a model of landmarks, the model of regions that goes with it


class Training(Document):
    recipe: AnyRecipe
    images: list[str]  # the id of every image that the weights learnt from
    unread: list[str]  # and of those that self-training was offered


class Zoom(Document):
    size: int  # of a patch
    scale: float  # of a patch's pixels to the close view's
    trust: float  # in a patch that the network is sure of. The rest stays with the wider looks.


class ModelCard(Document):
    format: Literal[1] = 1
    protocol: Protocol
    synthetic: bool
    size: int
    template: list[tuple[float, float]]  # the mean shape, in view space
    zoom: Zoom | None
    small_regions: tuple[str, ...] = ()
    training: Training

    @classmethod
    def load(cls, folder: Path) -> Self:
        for name in (CARD_FILE, NETWORK_FILE):
            if not (folder / name).is_file():
                raise BadFileError(folder, f"not a model: it has no {name}. Name a model folder")
        return cls.from_json(folder / CARD_FILE)


def part_folders(folder: Path) -> list[Path]:
    """A folder for each kind of label that the model has learnt, each a model by itself."""
    inner = folder / REGIONS_FOLDER
    return [folder, inner] if inner.is_dir() else [folder]


def learnt_images(folder: Path) -> set[str]:
    trainings = (ModelCard.load(part).training for part in part_folders(folder))
    return {image for one in trainings for image in (*one.images, *one.unread)}


def anchor_regions(protocol: Protocol, small: tuple[str, ...]) -> list[str]:
    """The region of each point that a network of regions gives: a middle, or four sides."""
    return [name for name in protocol.regions for _ in range(1 if name in small else 4)]
