"""The data report: where the images went, and who is in each split."""

from pathlib import Path

from markupsafe import Markup

from corvet.domain.summary import CohortSummary
from corvet.io.images.quality import FLAWS
from corvet.reports.pages import render, save_page

CAUSES = {
    "unreadable": "Not a readable image",
    "over_limit": "Past a limit of size",
    "blank": "Blank",
    "tiny": "Too small",
    "modality": "Not a radiograph",
    "species": "Another species",
    "view": "Another view",
    "body_part": "Another body part",
}


def data_section(summary: CohortSummary) -> Markup:
    groups = summary.splits.values()

    def names(trait: str) -> list[str]:
        return list(dict.fromkeys(name for group in groups for name in getattr(group, trait)))

    return render(
        __file__,
        summary=summary,
        groups=groups,
        kinds={trait: names(trait) for trait in ("sex", "breed", "site")},
        views=names("view"),
        causes=CAUSES,
        flaws=FLAWS,
    )


def write_data_report(path: Path, summary: CohortSummary) -> None:
    save_page(path, data_section(summary), title="Data report", synthetic=summary.synthetic)
