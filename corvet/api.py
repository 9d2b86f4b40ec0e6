"""Corvet from Python. Every other module is internal, and may change."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from corvet.domain.names import plain_name
from corvet.errors import CorvetError
from corvet.inference.batch import find_images, measure_file
from corvet.inference.model import Model as _Model
from corvet.inference.prediction import Prediction
from corvet.registry.resolve import resolve, usual_model
from corvet.study.folder import Study as _Study
from corvet.util.parallel import in_parallel

if TYPE_CHECKING:
    from corvet.domain.radiograph import Split
    from corvet.status.state import Status

__all__ = ["CorvetError", "Model", "Prediction", "Study"]

Place = str | os.PathLike[str]


class Model:
    """The starter or a model folder; or, in a study, champion, candidate, prelabel or a version.

    By default it is the champion in a study, and the starter elsewhere.
    """

    def __init__(
        self,
        reference: Place | int | None = None,
        *,
        study: Place = ".",
        ignore_tags: str | Iterable[str] = (),
    ) -> None:
        self._ignored = {ignore_tags} if isinstance(ignore_tags, str) else set(ignore_tags)
        if reference is None:
            reference = usual_model(Path(study))
        self._model = _Model(resolve(str(reference), Path(study)))

    def measure(self, file: Place) -> Prediction:
        """A file that cannot be read gets the flag `unreadable`, and raises nothing."""
        return measure_file(self._model, Path(file), ignore_tags=self._ignored).prediction

    def measure_all(self, paths: Place | Iterable[Place]) -> Iterator[tuple[Path, Prediction]]:
        """Measure a file or the images in a folder, or several of either, on every core."""
        if isinstance(paths, str | os.PathLike):  # A string would be taken letter by letter.
            paths = [paths]
        files = find_images([Path(path) for path in paths])
        return zip(files, in_parallel(self.measure, files), strict=True)


class Study:
    """Each method does what the command of its name does."""

    def __init__(self, folder: Place = ".") -> None:
        self.folder = _Study(Path(folder)).root

    @classmethod
    def init(cls, folder: Place, *, protocol: str = "vhs") -> Study:
        from corvet.study.create import create_study

        return cls(create_study(Path(folder), protocol=protocol).root)

    def add(
        self, *paths: Place, reader: str = "", site: str = "", split: Split | None = None
    ) -> None:
        from corvet.ingest.inbox import add

        given, name = [Path(path) for path in paths], plain_name(reader) or None
        add(
            _Study(self.folder), given, reader=name, site=plain_name(site), split=split
        ).raise_for_links()

    def run(self) -> Status:
        """In a process of its own, as Prefect takes its settings once."""
        command = [sys.executable, "-m", "corvet.cli", "-C", str(self.folder), "run"]
        if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
            raise CorvetError(f"The run failed. {' '.join(self.status().next)}")
        return self.status()

    def status(self) -> Status:
        from corvet.status.state import status

        return status(_Study(self.folder))
