"""Copy a whole study to a backup folder, and make a study of that folder again."""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from corvet.errors import BadFileError, CorvetError
from corvet.study.film_vault import FilmVault
from corvet.study.folder import Study, usable_root
from corvet.study.locks import exclusive
from corvet.util.documents import Record
from corvet.util.files import file_digest

INDEX_FILE, CONTENT = "backup.json", "study"
DATABASES = (".corvet/store.db", "mlflow.db")
# What Corvet or its installation makes again, and what the databases' own copies replace.
LEFT_OUT = (
    ".venv",
    "node_modules",
    ".dvc/tmp",
    ".corvet/unpacked",
    ".corvet/checkpoints",
    ".corvet/models",
    ".corvet/prefect*",
    ".corvet/*.lock",
    ".corvet/*.log",
    "data/inbox/.tmp*",
    "**/.*.partial",
    *(f"{name}*" for name in DATABASES),
)


class Index(Record):
    files: dict[str, str] = {}  # the SHA-256 of each


def back_up(study: Study, folder: Path) -> int:
    """Readers may work meanwhile, since a save is a whole file that never changes. Runs may not."""
    if folder.resolve().is_relative_to(study.root):
        raise CorvetError(f"{folder} is inside the study. Name a folder on another disk.")
    with exclusive(study, "run"), exclusive(study, "stage"), _new_folder(folder) as draft:
        content = draft / CONTENT
        (content / ".corvet").mkdir(parents=True)
        # The registry goes before its files, so that it never names one that the backup lacks.
        for name in DATABASES:
            if (study.root / name).exists():
                _copy_database(study.root / name, content / name)
        kept = {study.image(image) for image in FilmVault(study).films}

        def is_left_out(path: Path) -> bool:
            return path in kept or any(map(path.relative_to(study.root).full_match, LEFT_OUT))

        _copy_tree(study.root, content, is_left_out)
        files = _digests(content)
        Index(files=files).save(draft / INDEX_FILE)
    return len(files)


def restore(backup: Path, root: Path) -> Study:
    """Nothing is written unless every file of the backup is as it was made."""
    if not (backup / INDEX_FILE).is_file():
        raise BadFileError(backup, "is not a backup. Name a folder that `corvet backup` made")
    wanted, present = Index.load(backup / INDEX_FILE).files, _digests(backup / CONTENT)
    if damaged := [name for name in wanted if present.get(name) != wanted[name]]:
        reason = f"is missing or changed ({len(damaged)} files in all). Use another backup"
        raise BadFileError(backup / CONTENT / damaged[0], reason)
    with _new_folder(usable_root(root)) as draft:
        _copy_tree(backup / CONTENT, draft, lambda path: False)
        FilmVault(Study(draft)).bring_back()
    return Study(root)


@contextmanager
def _new_folder(folder: Path) -> Iterator[Path]:
    """A draft, which takes the folder's name only once it is whole."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise CorvetError(f"{folder} is not empty. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        (draft := Path(scratch) / "draft").mkdir(mode=0o700)
        yield draft
        draft.replace(folder)


def _copy_tree(source: Path, target: Path, is_left_out: Callable[[Path], bool]) -> None:
    """Files that are hard links of one another stay so, or each film would be copied twice."""
    copies: dict[tuple[int, int], str] = {}

    def copy(path: str, copy_path: str) -> None:
        stat = Path(path).stat()
        first = copies.setdefault((stat.st_dev, stat.st_ino), copy_path)
        if stat.st_nlink > 1 and first != copy_path:
            with suppress(OSError):  # Some file systems have no links.
                Path(copy_path).hardlink_to(first)
                return
        shutil.copy2(path, copy_path)

    def ignored(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if is_left_out(Path(folder, name))]

    try:
        shutil.copytree(
            source, target, symlinks=True, ignore=ignored, copy_function=copy, dirs_exist_ok=True
        )
    except shutil.Error as error:
        path, _, cause = error.args[0][0]
        raise BadFileError(path, f"cannot be copied ({cause}). Mend that and try again") from None


def _copy_database(source: Path, target: Path) -> None:
    with (
        closing(sqlite3.connect(source, timeout=30)) as live,
        closing(sqlite3.connect(target)) as copy,
    ):
        live.backup(copy)


def _digests(folder: Path) -> dict[str, str]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}
