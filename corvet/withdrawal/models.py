"""Find the registered models that learnt from some films, or were scored on them."""

from collections.abc import Set
from typing import NamedTuple

from corvet.evaluation.results import evaluations
from corvet.inference.card import learnt_images
from corvet.registry.records import Version
from corvet.registry.versions import all_versions, version_folder
from corvet.study.folder import Study


class Holders(NamedTuple):
    learnt: list[Version]
    scored: list[Version]  # whose reports may show the films


def models_holding(study: Study, images: Set[str]) -> Holders:
    holders = Holders([], [])
    for version in all_versions(study) if images else ():
        folder = version_folder(study, version)
        if images & learnt_images(folder):
            holders.learnt.append(version)
        elif any(images & set(part.images) for part in evaluations(folder).values()):
            holders.scored.append(version)
    return holders


def title(version: Version) -> str:
    return " ".join([f"Version {version.number}", *(f"({alias})" for alias in version.aliases)])
