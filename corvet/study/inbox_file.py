"""One file of the inbox, with what `corvet add` was told about it."""

import os
from pathlib import Path
from typing import NamedTuple

from corvet.domain.radiograph import Split
from corvet.errors import BadFileError
from corvet.io.annotations.mask_folders import is_mask
from corvet.study.folder import Study
from corvet.util.files import ANNOTATION_SUFFIXES, TABLE_SUFFIXES

_NO_IMAGE = TABLE_SUFFIXES + ANNOTATION_SUFFIXES


class InboxFile(NamedTuple):
    name: str  # its path in the inbox
    origin: str  # where it was added from, which is the name that its owner knows
    batch: str
    reader: str | None
    site: str
    split: Split | None
    signature: str  # changes whenever the content may have
    digest: str  # empty where the file cannot be read
    place: str = ""  # its path, if it is not in the inbox: a save, or a member of a zip

    @property
    def content(self) -> str:
        return self.digest or self.name

    @property
    def is_zip(self) -> bool:
        return self.name.lower().endswith(".zip")

    @property
    def is_unpacked(self) -> bool:
        return self.place.startswith(".corvet/unpacked/")

    @property
    def inbox_name(self) -> str:
        """Its own name, or that of the zip that holds it."""
        member = self.place.split("/", 3)[-1]
        return self.name.removesuffix(f"/{member}") if self.is_unpacked else self.name

    @property
    def is_table(self) -> bool:
        return self.name.lower().endswith(TABLE_SUFFIXES)

    @property
    def is_image(self) -> bool:
        """Content decides what an image is, so any other file is tried as one."""
        return not (self.name.lower().endswith(_NO_IMAGE) or is_mask(self.origin))

    def path(self, study: Study) -> Path:
        return study.root / self.place if self.place else study.inbox / self.name

    def unchanged_path(self, study: Study) -> Path:
        if signature(path := self.path(study)) != self.signature:
            raise BadFileError(path, "changed during the run. The next run takes it in")
        return path


def signature(path: Path | str) -> str:
    try:
        stat = os.stat(path)  # noqa: PTH116
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
