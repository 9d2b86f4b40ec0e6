"""model.json: all that a model folder holds beside its weights."""

from collections.abc import Container
from pathlib import Path
from typing import Literal, Self

from corvet.domain.protocol import Protocol
from corvet.domain.recipe import AnyRecipe
from corvet.errors import BadFileError
from corvet.util.documents import Document

CARD_FILE = "model.json"
NETWORK_FILE = "model.onnx"
ZOOM_FILE = "zoom.onnx"
DISCS_FILE = "discs.onnx"
REGIONS_FOLDER = "regions"  # the subfolder in which a landmark model keeps its region model


Point = tuple[float, float]


class Training(Document):
    recipe: AnyRecipe
    images: list[str]  # the id of every image that the weights learnt from
    unread: list[str]  # and of those that self-training was offered
    # Perceptual hashes of the starter's films, where its weights or its disc finder are used.
    starter_films: list[str] = []


class Zoom(Document):
    size: int  # a patch's side, in pixels
    scale: float  # a patch's magnification over the close view
    trust: float  # the weight of a fully confident patch. The rest stays with the wider looks.


class Counting(Document):
    """How a model uses the disc finder in its folder."""

    line: tuple[Point, Point]  # where the counted line usually lies, in view space
    # From the end discs to where the readers put the line's ends, in vertebrae along and down.
    offsets: tuple[Point, Point] = ((0, 0), (0, 0))


class ModelCard(Document):
    format: Literal[1] = 1
    protocol: Protocol
    synthetic: bool
    size: int
    template: list[Point]  # the mean shape, in view space
    zoom: Zoom | None
    small_regions: tuple[str, ...] = ()
    guide_regions: tuple[str, ...] = ()  # outlined only to find a line that is their widest span
    counting: Counting | None = None
    notice: str = ""  # what every answer must say of the model; only the starter has one
    training: Training

    @classmethod
    def load(cls, folder: Path) -> Self:
        for name in (CARD_FILE, NETWORK_FILE):
            if not (folder / name).is_file():
                raise BadFileError(folder, f"not a model: it has no {name}. Name a model folder")
        return cls.from_json(folder / CARD_FILE)


def part_folders(folder: Path) -> list[Path]:
    """List the model folders in a release: one for each kind of label that it has learnt."""
    inner = folder / REGIONS_FOLDER
    return [folder, inner] if inner.is_dir() else [folder]


def learnt_images(folder: Path) -> set[str]:
    trainings = (ModelCard.load(part).training for part in part_folders(folder))
    return {image for training in trainings for image in (*training.images, *training.unread)}


def point_names(protocol: Protocol, small: tuple[str, ...]) -> list[tuple[str, int | None]]:
    """Name the first network's points: each landmark, then each region's middle or four sides."""
    anchors = [(name, n) for name in protocol.regions for n in range(1 if name in small else 4)]
    return [*((name, None) for name in protocol.landmarks), *anchors]


def anchors_of(protocol: Protocol, small: tuple[str, ...], regions: Container[str]) -> list[int]:
    """Return the positions of these regions' anchors in `point_names`."""
    names = enumerate(point_names(protocol, small))
    return [n for n, (name, side) in names if side is not None and name in regions]
