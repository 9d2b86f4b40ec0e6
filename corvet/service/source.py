"""The model that is served. An alias is followed as it moves."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

from corvet.errors import PassingError
from corvet.measure.model import Model
from corvet.registry.records import ALIASES, remote_address, require_version, version_folder
from corvet.registry.resolve import resolve
from corvet.study.folder import Study

REMOTE_SECONDS = 5  # between looks at an MLflow server. The study's own file is read every time.


class Served(NamedTuple):
    model: Model
    version: int | None


class Source:
    def __init__(self, reference: str, root: Path) -> None:
        self._reference, self._lock, self._looked = reference.lower(), threading.Lock(), 0.0
        registered = self._reference in ALIASES or reference.isdecimal()
        self._study = Study(root) if registered else None
        self._served = Served(Model(resolve(reference, root)), None)

    def current(self) -> Served:
        with self._lock:
            if self._study and time.monotonic() >= self._looked + REMOTE_SECONDS * bool(
                remote_address()
            ):
                self._follow(self._study)
                self._looked = time.monotonic()
            return self._served

    def _follow(self, study: Study) -> None:
        """A new champion that cannot be loaded is an error: the old one may have been recalled."""
        try:
            version = require_version(study, self._reference)
        except PassingError:
            return
        if version.number != self._served.version:
            self._served = Served(Model(version_folder(study, version)), version.number)
