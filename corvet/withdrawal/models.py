"""Find the models that learnt from some images, or were scored on them."""

from collections.abc import Iterator, Set

from corvet.evaluation.results import evaluations
from corvet.inference.card import CARD_FILE, learnt_images
from corvet.registry.versions import all_versions, version_folder
from corvet.study.folder import Study


def models_holding(study: Study, images: Set[str]) -> Iterator[str]:
    if (study.prelabel_model / CARD_FILE).exists() and images & learnt_images(study.prelabel_model):
        yield "The pre-labeller learnt from them. The next run trains it again."
    for version in all_versions(study):
        folder = version_folder(study, version)
        name = " ".join([f"Version {version.number}", *(f"({alias})" for alias in version.aliases)])
        if images & learnt_images(folder):
            yield f"{name} learnt from them, and holds that until it is deleted in MLflow."
        elif any(images & set(part.images) for part in evaluations(folder).values()):
            yield f"{name} was scored on them, and its report in MLflow may show their film."
