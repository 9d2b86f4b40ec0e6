"""One use of `corvet withdraw`: what will go, its removal, and what is left for the user."""

import shutil

from corvet.domain.manifest import Manifest
from corvet.inference.card import CARD_FILE, learnt_images
from corvet.registry.versions import version_folder
from corvet.study.folder import Study
from corvet.withdrawal import dvc_copies
from corvet.withdrawal.models import models_holding, title
from corvet.withdrawal.removal import withdraw
from corvet.withdrawal.search import Removal


class Withdrawal:
    """With `models`, those that learnt from this or any earlier withdrawn patient go too."""

    def __init__(self, study: Study, removal: Removal | None, *, models: bool) -> None:
        self._study, self._removal, self._deletes_models = study, removal, models
        theirs = set(removal.gone.images) if removal else set()
        self._withdrawn = theirs | Manifest.load(study.manifest).withdrawn.images.keys()
        self._holders = models_holding(study, self._withdrawn if models else theirs)

    def going(self) -> list[str]:
        lines = []
        if removal := self._removal:
            lines += [f"the film {name}, with its reads, echo and tags" for name in removal.names]
            for file in removal.files:
                if not file.is_unpacked:
                    lines.append(f"the file {file.path(self._study)}")
                elif file.inbox_name not in removal.mixed:
                    lines.append(f"the file {self._study.inbox / file.inbox_name}")
        for version in self._holders.scored:
            lines.append(f"the report of {title(version)}, which may show their film")
        for version in self._holders.learnt if self._deletes_models else ():
            lines.append(f"{title(version)}, with its weights and its run")
        return list(dict.fromkeys(lines)) or ["no registered model"]

    def left_behind(self) -> list[str]:
        """Ask this before the removal, since the remotes are asked by the films' hashes."""
        if not (removal := self._removal):
            return []
        lines = [
            f"{name} may be theirs too, and is kept. If so, withdraw it." for name in removal.maybe
        ]
        for name in removal.mixed:
            path = self._study.inbox / name
            lines.append(f"{path} holds others too. Take this patient out, or delete it.")
        for version in () if self._deletes_models else self._holders.learnt:
            lines.append(
                f"{title(version)} learnt from them. Once you have a model without them, "
                "delete it with `corvet withdraw --models`."
            )
        films = dvc_copies.film_hashes(self._study, removal.gone.images)
        for name, count in dvc_copies.on_remotes(self._study, films).items():
            held = "could not be asked, and may hold" if count is None else f"holds {count} of"
            lines.append(
                f"The remote {name} {held} their images. After the next run, clear it with "
                f"`dvc gc --workspace --cloud --remote {name}`, which drops all earlier versions."
            )
        return lines

    def carry_out(self) -> None:
        for version in self._holders.scored:
            from corvet.registry.deletion import delete_report  # MLflow is slow to load

            delete_report(self._study, version)
        if self._removal:
            dvc_copies.drop_from_cache(self._study, self._removal.gone.images)
            withdraw(self._study, self._removal)
        if self._deletes_models:
            self._delete_models()

    def _delete_models(self) -> None:
        from corvet.registry.deletion import delete_version

        study = self._study
        for version in self._holders.learnt:
            dvc_copies.drop_weights(study, version_folder(study, version))
            delete_version(study, version)
        for folder in (study.prelabel_model, *study.trained_model.values(), study.release):
            if (folder / CARD_FILE).exists() and self._withdrawn & learnt_images(folder):
                dvc_copies.drop_weights(study, folder)
                shutil.rmtree(folder)
