"""What `predict --out` writes: a page, an overlay and masks for each film, and one table."""

from collections import Counter
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corvet.errors import BadFileError
from corvet.images.decode import PREDICTED_KEY
from corvet.images.outlines import filled
from corvet.measure.batch import Measured
from corvet.measure.model import Model
from corvet.measure.overlay import overlay
from corvet.reports.film_page import film_page
from corvet.tables import write_table


class PredictionFolder:
    def __init__(self, folder: Path, files: list[Path], model: Model, name: str) -> None:
        self._folder, self._model, self._name = folder, model, name
        self._protocol = model.protocol
        self._repeats = _repeats(files)
        self._rows: list[list[object]] = []
        self._check_masks(files)
        for part in ("overlays", "pages", *(f"masks/{one}" for one in model.protocol.regions)):
            (folder / part).mkdir(parents=True, exist_ok=True)

    def draw(self, measured: Measured) -> None:
        file, jpeg = measured.file, None
        if measured.pixels is not None:
            jpeg = overlay(measured.pixels, measured.prediction, self._protocol)
            (self._folder / self._overlay(measured.file)).write_bytes(jpeg)
            for region in self._protocol.regions:
                self._write_mask(measured, region, measured.pixels.shape)
        page = film_page(measured, self._model, jpeg, title=file.name, by=self._name)
        name = f"{file.stem}.page{self._repeats[file]}.html"
        (self._folder / "pages" / name).write_text(page, encoding="utf-8", errors="replace")

    def _overlay(self, file: Path) -> str:
        return f"overlays/{file.stem}.overlay{self._repeats[file]}.jpg"

    def _mask(self, file: Path, region: str) -> Path:
        repeat = self._repeats[file] and f".mask{self._repeats[file]}"
        return self._folder / "masks" / region / f"{file.stem}{repeat}.png"

    def _check_masks(self, files: list[Path]) -> None:
        """Readers keep their masks under the same names."""
        for path in (self._mask(file, name) for file in files for name in self._protocol.regions):
            if path.exists() and PREDICTED_KEY.encode() not in path.read_bytes()[:200]:
                raise BadFileError(path, "a mask that Corvet did not predict. Name another --out")

    def _write_mask(self, measured: Measured, region: str, shape: tuple[int, ...]) -> None:
        outline, mark = measured.prediction.regions.get(region), PngInfo()
        mask = filled(np.array(outline), shape) if outline else np.zeros(shape, bool)
        mark.add_text(PREDICTED_KEY, "not a reader's")
        image = Image.fromarray(mask.view(np.uint8) * 255)
        image.save(self._mask(measured.file, region), pnginfo=mark, compress_level=1)

    def add_row(self, measured: Measured) -> None:
        prediction = measured.prediction
        row: list[object] = [measured.file]
        for name in self._protocol.indices:
            values = prediction.indices.get(name), *prediction.intervals.get(name, (None, None))
            row += [None if value is None else round(value, 4) for value in values]
        sizes = map(prediction.measurements.get, self._protocol.measurements)
        row += [None if size is None else round(size, 2) for size in sizes]
        row += [" ".join(prediction.flags or prediction.region_flags), prediction.synthetic]
        row.append(self._overlay(measured.file) if measured.was_decoded else None)
        for name in self._protocol.landmarks:
            point = prediction.points.get(name)
            row += [round(value, 2) for value in point] if point else [None, None]
        self._rows.append(row)

    def save_table(self) -> None:
        indices = [
            f"{name}{end}" for name in self._protocol.indices for end in ("", "_low", "_high")
        ]
        points = [f"{name}_{axis}" for name in self._protocol.landmarks for axis in "xy"]
        header = [
            "file",
            *indices,
            *self._protocol.measurements,
            "flags",
            "synthetic",
            "overlay",
            *points,
        ]
        write_table(self._folder / "predictions.csv", header, self._rows)


def _repeats(files: list[Path]) -> dict[Path, str]:
    """Films of one name in different folders must not overwrite each other's files."""
    seen: Counter[str] = Counter()
    names = {}
    for file in files:
        seen[file.stem.casefold()] += 1
        count = seen[file.stem.casefold()]
        names[file] = str(count) if count > 1 else ""
    return names
