"""Find the models that learnt from some images, or were scored on them."""

from collections.abc import Iterator, Set

from corvet.evaluation.results import EVALUATION_FILE, Evaluation
from corvet.inference.card import CARD_FILE, learnt_images, part_folders
from corvet.registry.versions import all_versions, version_folder
from corvet.study.folder import Study


def models_holding(study: Study, images: Set[str]) -> Iterator[str]:
    if (study.prelabel_model / CARD_FILE).exists() and images & learnt_images(study.prelabel_model):
        yield "The pre-labeller learnt from them. The next run trains it again."
    for version in all_versions(study):
        folder = version_folder(study, version)
        name = " ".join([f"Version {version.number}", *(f"({alias})" for alias in version.aliases)])
        scored = (
            Evaluation.from_json(part / EVALUATION_FILE).images for part in part_folders(folder)
        )
        if images & learnt_images(folder):
            yield f"{name} learnt from them, and holds that until it is deleted in MLflow."
        elif any(images & set(held) for held in scored):
            yield f"{name} was scored on them, and its report in MLflow may show their film."
