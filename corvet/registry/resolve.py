"""Turn what a user calls a model into its folder."""

from pathlib import Path

from corvet.errors import CorvetError
from corvet.inference.card import CARD_FILE
from corvet.inference.starter import STARTER, STARTER_FOLDER
from corvet.registry.records import ALIASES
from corvet.registry.versions import require_version, version_folder
from corvet.study.folder import Study


def usual_model(study_folder: Path) -> str:
    """Choose the default model: the champion if in a study or given one, else the starter."""
    here = study_folder.resolve()
    within = any((folder / "dvc.yaml").is_file() for folder in (here, *here.parents))
    return "champion" if within or study_folder != Path() else STARTER


def resolve(reference: str, study_folder: Path) -> Path:
    """A study's `champion`, `candidate`, `prelabel` or version number; the starter; or a folder."""
    name = reference.lower()
    if name == STARTER:
        return STARTER_FOLDER
    if name == "prelabel":
        folder = Study(study_folder).prelabel_model
        if not (folder / CARD_FILE).exists():
            raise CorvetError(
                "The study has no pre-labeller: it has no read outside the test set yet, or has "
                "many and nothing left to read. See `corvet status`, or use --model starter."
            )
        return folder
    if name in ALIASES or name.isdecimal():
        try:
            study = Study(study_folder)
        except CorvetError as error:
            raise CorvetError(
                f"{error} With no study, give --model starter or a model folder."
            ) from None
        return version_folder(study, require_version(study, name))
    if not Path(reference).is_dir():
        raise CorvetError(
            f"There is no model {reference!r}. "
            "Give starter, champion, candidate, prelabel, a version number or a model folder."
        )
    return Path(reference)
