"""What `predict --out` writes: a page, an overlay and masks for each film, and one table."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from corvet.errors import BadFileError
from corvet.inference.batch import Measured
from corvet.inference.model import Model
from corvet.inference.overlay import overlay
from corvet.io.images.decode import PREDICTED_KEY
from corvet.io.images.outlines import filled
from corvet.io.tables import read_table, write_table
from corvet.reports.film_page import film_page


def _make_private(folder: Path, table: str) -> None:
    """Keep the results from other users and from git, since they name and show patients."""
    parts = ["masks", "overlays", "pages"]
    ours = {*parts, table, ".gitignore"}
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if ours.issuperset(path.name for path in folder.iterdir()):  # and not the user's desktop, say
        folder.chmod(0o700)
    for part in parts:
        (folder / part).mkdir(exist_ok=True)
        (folder / part).chmod(0o700)
    ignore = folder / ".gitignore"
    lines = ignore.read_text().splitlines() if ignore.exists() else ["/.gitignore"]
    added = [line for name in (*parts, table) if (line := f"/{name}") not in lines]
    ignore.write_text("\n".join([*lines, *added, ""]))


class PredictionFolder:
    def __init__(self, folder: Path, files: list[Path], model: Model, name: str) -> None:
        self._folder, self._model, self._name = folder, model, name
        self._protocol = model.protocol
        self._table = folder / "predictions.csv"
        self._rows = self._earlier_rows()
        self._rows |= {source: [] for source in map(_source, files)}
        numbers = _repeats(list(self._rows))
        self._repeats = {file: numbers[_source(file)] for file in files}
        self._check_masks(files)
        _make_private(folder, self._table.name)
        for region in model.protocol.regions:
            (folder / "masks" / region).mkdir(exist_ok=True)

    def draw(self, measured: Measured) -> None:
        file, jpeg = measured.file, None
        if measured.pixels is not None:
            jpeg = overlay(measured.pixels, measured.prediction, self._protocol)
            (self._folder / self._overlay(measured.file)).write_bytes(jpeg)
            for region in self._protocol.regions:
                self._write_mask(measured, region, measured.pixels.shape)
        page = film_page(measured, self._model, jpeg, title=str(file), by=self._name)
        name = f"{file.stem}.page{self._repeats[file]}.html"
        (self._folder / "pages" / name).write_text(page, encoding="utf-8", errors="replace")

    def _overlay(self, file: Path) -> str:
        return f"overlays/{file.stem}.overlay{self._repeats[file]}.jpg"

    def _mask(self, file: Path, region: str) -> Path:
        repeat = f".mask{self._repeats[file]}" if self._repeats[file] else ""
        return self._folder / "masks" / region / f"{file.stem}{repeat}.png"

    def _check_masks(self, files: list[Path]) -> None:
        """Refuse to overwrite a reader's masks, which go by the same names."""
        for path in (self._mask(file, name) for file in files for name in self._protocol.regions):
            if path.exists() and PREDICTED_KEY.encode() not in path.read_bytes()[:200]:
                raise BadFileError(path, "a mask that Corvet did not predict. Name another --out")

    def _write_mask(self, measured: Measured, region: str, shape: tuple[int, ...]) -> None:
        outline = measured.prediction.regions.get(region)
        mask = filled(np.array(outline), shape) if outline else np.zeros(shape, bool)
        mark = PngInfo()
        mark.add_text(PREDICTED_KEY, f"Not a reader's. {self._model.notice}".strip())
        image = Image.fromarray(mask.view(np.uint8) * 255)
        image.save(self._mask(measured.file, region), pnginfo=mark, compress_level=1)

    def add_row(self, measured: Measured) -> None:
        prediction, protocol = measured.prediction, self._protocol
        row: list[object] = [measured.file]
        for name in protocol.indices:
            interval = prediction.intervals.get(name, (None, None))
            row += _rounded([prediction.indices.get(name), *interval], 4)
        row += _rounded(map(prediction.measurements.get, protocol.measurements), 2)
        withheld = [f"{name}:{flag}" for name, why in prediction.withheld.items() for flag in why]
        row.append(" ".join(prediction.flags or prediction.region_flags + withheld))
        row.append(prediction.synthetic)
        row.append(self._overlay(measured.file) if measured.was_decoded else None)
        for name in protocol.landmarks:
            row += _rounded(prediction.points.get(name) or (None, None), 2)
        row += [self._name, _source(measured.file), prediction.notice]
        row += _rounded(map(prediction.buchanan.get, protocol.in_vertebrae), 4)
        self._rows[_source(measured.file)] = row

    def save_table(self) -> None:
        write_table(self._table, self._header(), self._rows.values())
        self._table.chmod(0o600)

    def _earlier_rows(self) -> dict[str, list[object]]:
        """Read earlier results. Their order is kept, since it numbers files of the same name."""
        if not self._table.exists():
            return {}
        table = read_table(self._table, columns=["file"])
        header = self._header()
        if "source" not in table or table.columns != header[: len(table.columns)]:
            raise BadFileError(
                self._table, "has other columns than these results. Name another --out"
            )
        texts = {"file", "flags", "synthetic", "overlay", "model", "source", "notice"}
        columns = (
            table.text(name)
            if name in texts
            else [None if np.isnan(v) else v for v in table.numbers(name).tolist()]
            for name in table.columns
        )
        rows = zip(table.text("source"), zip(*columns, strict=True), strict=True)
        lacking = [None] * (len(header) - len(table.columns))  # in a table of release 0.1.0
        return {source: [*row, *lacking] for source, row in rows}

    def _header(self) -> list[str]:
        indices = [
            f"{name}{end}" for name in self._protocol.indices for end in ("", "_low", "_high")
        ]
        points = [f"{name}_{axis}" for name in self._protocol.landmarks for axis in "xy"]
        return [
            "file",
            *indices,
            *self._protocol.measurements,
            "flags",
            "synthetic",
            "overlay",
            *points,
            "model",
            "source",
            "notice",
            *(f"{name}_buchanan" for name in self._protocol.in_vertebrae),
        ]


def _rounded(values: Iterable[float | None], digits: int) -> list[float | None]:
    return [None if value is None else round(value, digits) for value in values]


def _source(file: Path) -> str:
    return os.path.abspath(file).encode(errors="replace").decode()  # noqa: PTH100 (keeps link names)


def _repeats(sources: list[str]) -> dict[str, str]:
    """Number films of the same name, so that they do not overwrite each other's files."""
    seen: Counter[str] = Counter()
    numbers = {}
    for source in sources:
        stem = Path(source).stem.casefold()
        seen[stem] += 1
        numbers[source] = str(seen[stem]) if seen[stem] > 1 else ""
    return numbers
