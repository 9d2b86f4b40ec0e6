"""The model that is served. An alias is followed as it moves."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

from corvet.errors import CorvetError, TransientError
from corvet.inference.model import Model
from corvet.registry.records import ALIASES, Version, remote_address
from corvet.registry.resolve import resolve
from corvet.registry.versions import require_version, version_folder
from corvet.study.folder import Study

REMOTE_SECONDS = 5  # between looks at an MLflow server. The study's own file is read every time.


class Served(NamedTuple):
    model: Model
    version: int | None


def _load(study: Study, version: Version) -> Served:
    return Served(Model(version_folder(study, version)), version.number)


class Source:
    def __init__(self, reference: str, root: Path) -> None:
        self._reference = reference.lower()
        self._lock = threading.Lock()
        registered = self._reference in ALIASES or reference.isdecimal()
        self._study = Study(root) if registered else None
        self._served: Served | Exception
        if self._study:
            self._served = _load(self._study, require_version(self._study, self._reference))
        else:
            self._served = Served(Model(resolve(reference, root)), None)
        if remote_address():
            threading.Thread(target=self._watch, daemon=True).start()

    def current(self) -> Served:
        if not remote_address():
            self._follow()
        served = self._served  # read once, since another thread may replace it
        if isinstance(served, Exception):
            raise CorvetError(f"The {self._reference} cannot be loaded. {served}")
        return served

    def _watch(self) -> None:
        while True:
            time.sleep(REMOTE_SECONDS)
            self._follow()

    def _follow(self) -> None:
        """A new champion that cannot be loaded is an error: the old one may have been recalled."""
        study = self._study
        if not study:
            return
        with self._lock:
            version = None
            try:
                version = require_version(study, self._reference)
                if getattr(self._served, "version", None) != version.number:
                    self._served = _load(study, version)
            except Exception as error:  # the next look tries again
                if version or not isinstance(error, TransientError):
                    self._served = error
