"""What to tell people to do next."""

from pathlib import Path

from corvet.labels.gate import Verdict
from corvet.registry.records import Registration
from corvet.study.folder import Study

ADD_IMAGES = "Add radiographs with `corvet add FOLDER`, then use `corvet run`."


def newest_worksheet(study: Study) -> Path | None:
    sheets = study.worksheets.glob("worksheet-*.csv")
    return max(sheets, key=lambda path: path.stat().st_mtime_ns, default=None)


def how_to_read(study: Study, *, first: bool) -> str:
    if (sheet := newest_worksheet(study)) is None:
        return (
            "Add more radiographs, and reads of them (.mat files, or a table of image, reader, "
            "landmark, x, y), with `corvet add`. Then use `corvet run`."
        )
    if first:
        return (
            f"To make the first read, copy {sheet}. For one image marked `read blind`, not "
            "`test`, fill in your name and each landmark's x and y in pixels, as an image viewer "
            "shows them. Then use `corvet add COPY` and `corvet run`: one read is enough for "
            "pre-labels. DogHeart's .mat files can be added too."
        )
    return (
        f"Copy {sheet}, correct or place the points of some images, and put your name on their "
        f"rows. Pre-labels are drawn in {sheet.parent / 'overlays'}. "
        "Then use `corvet add COPY` and `corvet run`."
    )


def after_release(study: Study, verdict: Verdict, registration: Registration) -> list[str]:
    return [
        f"Version {registration.version} of {registration.name} is the candidate.",
        f"Reader audit: {verdict.outcome}. {' '.join(verdict.reasons)}",
        f"Read {study.report}, then use `corvet promote` to make it the champion.",
    ]
