"""The evaluation as one self-contained page, with its plots and tables beside it as files."""

from corvet.evaluation.release import Release
from corvet.evaluation.results import PART_PREFIXES
from corvet.reports.against_echo import echo_section
from corvet.reports.against_readers import readers_section
from corvet.reports.pages import render, save_page
from corvet.study.folder import Study


def write_report(study: Study, release: Release) -> None:
    synthetic = release.parts[0].evaluation.synthetic
    body = render(
        __file__,
        protocol=study.protocol,
        synthetic=synthetic,
        parts=release.parts,
        echo=release.diagnosis and echo_section(study, release.diagnosis, release.subjects),
        sections=[
            readers_section(study, *pair)
            for pair in zip(release.parts, PART_PREFIXES, strict=False)
        ],
    )
    title = " and ".join(part.card.protocol.main.title for part in release.parts)
    save_page(study.report, body, title=f"{title} model report", synthetic=synthetic)
