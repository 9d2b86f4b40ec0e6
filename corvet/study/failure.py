"""Why the last run stopped. DVC reduces every failure to one exit code, so stages say it here."""

from contextlib import suppress
from pathlib import Path

from pydantic import ConfigDict, Field

from corvet.study.folder import Study
from corvet.util.documents import Record
from corvet.util.files import file_digest


class Failure(Record):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    stage: str = ""
    message: str = ""
    transient: bool = Field(False, validation_alias="passing", serialization_alias="passing")
    stamps: dict[str, str] = {}  # as the failed run had them
    params: str = ""  # a hash of its params.yaml

    def applies(self, study: Study, stamps: dict[str, str]) -> bool:
        """Tell whether nothing has changed since. A failed `prepare` leaves no stamps to go by."""
        return self.params == file_digest(study.params_file) and self.stamps in ({}, stamps)


def record_failure(study: Study, stage: str, message: str, *, transient: bool = False) -> None:
    stamps = {path.name: path.read_text() for path in study.stamps.glob("[!.]*")}
    params = file_digest(study.params_file)
    failure = Failure(
        stage=stage, message=message, transient=transient, stamps=stamps, params=params
    )
    with suppress(OSError):  # the fault may be that the disk is full
        failure.save(_path(study))


def clear_failure(study: Study) -> None:
    _path(study).unlink(missing_ok=True)


def last_failure(study: Study) -> Failure | None:
    failure = Failure.load(_path(study))
    return failure if failure.stage else None


def _path(study: Study) -> Path:
    return study.private / "failure.json"
