"""Keep a private copy of the records that accumulate, so that no git or DVC command loses one.

A checkout can put back an earlier version of a record. This machine knows that version by its
hash, and the next run replaces it with the latest. A version from another machine is merged.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corvet.errors import BadFileError
from corvet.study.film_vault import FilmVault
from corvet.study.folder import Study
from corvet.study.freshness import recorded
from corvet.util.documents import Record
from corvet.util.files import file_digest, write_atomically

NOT_PULLED = (
    "is missing, or is not the version in dvc.lock. Get that with `dvc pull` or `dvc checkout`"
)


class Versions(Record):
    hashes: dict[str, str] = {}  # written by release 0.1.0, and no longer used
    absorbed: list[str] = []  # the MD5 of each version whose content the private copies hold


def kept_copy(study: Study, record: Path) -> Path:
    return study.private / "kept" / record.name


@contextmanager
def keeping(study: Study, *records: Path) -> Iterator[None]:
    """The block writes new versions of these records, which hold all that the old ones did."""
    before = [_md5(record) for record in records]
    yield
    for record in filter(Path.exists, records):
        write_atomically(kept_copy(study, record), record.read_bytes())
    _absorb(study, [*before, *map(_md5, records)])


def check_pulled(study: Study) -> None:
    """Refuse to build on less than dvc.lock names, unless this machine holds it all privately."""
    absorbed = set(Versions.load(_versions_file(study)).absorbed)
    for stage in recorded(study).values():
        for out in stage["outs"]:
            path = study.root / out["path"]
            if path in _owners(study):
                is_held = out["md5"] in absorbed and kept_copy(study, path).exists()
                if not is_held and out["md5"] != _md5(path):
                    raise BadFileError(out["path"], NOT_PULLED)
            elif path == study.images and not path.exists() and not FilmVault(study).is_in_use:
                raise BadFileError(out["path"], NOT_PULLED)


def bring_back(study: Study) -> None:
    """Undo what a checkout has done to the films and to the records that accumulate."""
    absorbed = set(Versions.load(_versions_file(study)).absorbed)
    replaced = False
    for record in _displaced(study):
        copy = kept_copy(study, record)
        if copy.exists() and (not record.exists() or _md5(record) in absorbed):
            write_atomically(record, copy.read_bytes())
            replaced = replaced or record == study.manifest
    FilmVault(study).bring_back(earlier_pictures_too=replaced)


def displaced_stages(study: Study) -> set[str]:
    """The stages whose records or films are not as this machine last left them."""
    stages = {_owners(study)[record] for record in _displaced(study)}
    return stages | {"ingest"} if FilmVault(study).missing() else stages


def _displaced(study: Study) -> list[Path]:
    return [path for path in _owners(study) if _md5(path) != _md5(kept_copy(study, path))]


def _owners(study: Study) -> dict[Path, str]:
    """Each record that accumulates, and the stage that writes it."""
    return {
        study.manifest: "ingest",
        study.reads: "import_reviews",
        study.echo: "import_reviews",
        study.splits: "split",
    }


def _absorb(study: Study, hashes: list[str]) -> None:
    known = Versions.load(path := _versions_file(study)).absorbed
    if new := [md5 for md5 in hashes if md5 and md5 not in known]:
        Versions(absorbed=[*known, *new]).save(path, indent=None)


def _versions_file(study: Study) -> Path:
    return study.private / "last_lock.json"


def _md5(path: Path) -> str:
    return file_digest(path, "md5") if path.exists() else ""
