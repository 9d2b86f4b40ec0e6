"""What `predict --out` writes: an overlay a film, and one table."""

from collections import Counter
from pathlib import Path

from corvet.measure.batch import Measured
from corvet.protocol.model import Protocol
from corvet.reports.overlay import overlay
from corvet.tables import write_table


class PredictionFolder:
    def __init__(self, folder: Path, files: list[Path], protocol: Protocol) -> None:
        self._folder, self._protocol = folder, protocol
        self._names = _overlay_names(files)
        self._rows: list[list[object]] = []
        (folder / "overlays").mkdir(parents=True, exist_ok=True)

    def draw(self, measured: Measured) -> None:
        if measured.pixels is not None:
            jpeg = overlay(measured.pixels, measured.prediction, self._protocol)
            (self._folder / self._names[measured.file]).write_bytes(jpeg)

    def add_row(self, measured: Measured) -> None:
        prediction = measured.prediction
        row: list[object] = [measured.file]
        for name in self._protocol.indices:
            values = prediction.indices.get(name), *prediction.intervals.get(name, (None, None))
            row += [None if value is None else round(value, 4) for value in values]
        row += [" ".join(prediction.flags), prediction.synthetic]
        row.append(None if measured.pixels is None else self._names[measured.file])
        for name in self._protocol.landmarks:
            point = prediction.points.get(name)
            row += [round(value, 2) for value in point] if point else [None, None]
        self._rows.append(row)

    def save_table(self) -> None:
        indices = [
            f"{name}{end}" for name in self._protocol.indices for end in ("", "_low", "_high")
        ]
        points = [f"{name}_{axis}" for name in self._protocol.landmarks for axis in "xy"]
        header = ["file", *indices, "flags", "synthetic", "overlay", *points]
        write_table(self._folder / "predictions.csv", header, self._rows)


def _overlay_names(files: list[Path]) -> dict[Path, str]:
    """Films of one name in different folders must not overwrite each other's overlay."""
    seen: Counter[str] = Counter()
    names = {}
    for file in files:
        seen[file.stem.casefold()] += 1
        count = seen[file.stem.casefold()]
        names[file] = f"overlays/{file.stem}.overlay{count if count > 1 else ''}.jpg"
    return names
