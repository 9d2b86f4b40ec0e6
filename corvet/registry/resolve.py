"""Turn what a user calls a model into its folder."""

from pathlib import Path

from corvet.errors import CorvetError
from corvet.measure.card import CARD_FILE
from corvet.registry.records import ALIASES, require_version, version_folder
from corvet.study.folder import Study


def resolve(reference: str, study_folder: Path) -> Path:
    """`champion`, `candidate`, `prelabel` or a version number, in a study; or any model folder."""
    name = reference.lower()
    if name == "prelabel":
        folder = Study(study_folder).prelabel_model
        if not (folder / CARD_FILE).exists():
            raise CorvetError(
                "The study has no pre-labeller: it has no read outside the test set yet, or has "
                "many and nothing left to read. See `corvet status`."
            )
        return folder
    if name in ALIASES or name.isdecimal():
        try:
            study = Study(study_folder)
        except CorvetError as error:
            raise CorvetError(
                f"{error} With no study, give a model folder as --model DIR."
            ) from None
        return version_folder(study, require_version(study, name))
    if not Path(reference).is_dir():
        raise CorvetError(
            f"There is no model {reference!r}. "
            "Give champion, candidate, prelabel, a version number or a model folder."
        )
    return Path(reference)
