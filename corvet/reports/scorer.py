"""The table that Li & Zhang's DogHeart scorer reads: `image_name,VHS`, with no header."""

from collections import Counter
from pathlib import Path

from corvet.domain.protocol import Protocol
from corvet.errors import CorvetError
from corvet.inference.batch import Measured
from corvet.inference.guess import best_guess
from corvet.io.tables import write_table


class ScorerTable:
    def __init__(self, path: Path, files: list[Path], protocol: Protocol) -> None:
        if not protocol.landmarks:
            raise CorvetError("--scorer is for a model of landmarks, and this one has none.")
        name, count = Counter(file.name for file in files).most_common(1)[0]
        if count > 1:
            raise CorvetError(
                f"The scorer knows images by name, and {count} are called {name}. "
                "Measure one folder at a time."
            )
        if path.suffix.lower() != ".csv":
            raise CorvetError(f"--scorer writes a table, and {path} is not one. Name a .csv file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path, self._protocol = path, protocol
        self._rows: list[tuple[str, float]] = []
        self.guessed = 0

    def add_row(self, measured: Measured) -> None:
        if measured.was_decoded:
            self._rows.append((measured.file.name, best_guess(measured.prediction, self._protocol)))
            self.guessed += bool(measured.prediction.flags)

    def save_table(self) -> None:
        write_table(self._path, None, self._rows)
