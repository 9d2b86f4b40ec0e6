"""A version's model card and data sheet."""

from pathlib import Path

from corvet.evaluation.diagnosis import DIAGNOSIS_FILE, Diagnosis
from corvet.evaluation.results import evaluations
from corvet.inference.card import ModelCard, part_folders
from corvet.inference.flags import FLAGS
from corvet.reports.data import data_section
from corvet.reports.pages import render, save_page
from corvet.study.lineage import Lineage
from corvet.study.params import CardParams

PAGES = {"model_card.html": "Model card", "data_sheet.html": "Data sheet"}


def write_documents(
    folder: Path, title: str, release: Path, lineage: Lineage, answers: CardParams
) -> None:
    cards = map(ModelCard.load, part_folders(release))
    parts = list(zip(cards, evaluations(release).values(), strict=True))
    synthetic = parts[0][1].synthetic
    for name, kind in PAGES.items():
        body = render(
            __file__,
            page=kind,
            synthetic=synthetic,
            parts=parts,
            diagnosis=Diagnosis.load(release / DIAGNOSIS_FILE),
            lineage=lineage,
            answers=answers,
            data=data_section(lineage.summary.model_copy(update={"synthetic": False})),
            flags=FLAGS,
        )
        save_page(folder / name, body, title=f"{kind}: {title}", synthetic=synthetic)
