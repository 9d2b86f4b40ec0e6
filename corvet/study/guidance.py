"""What to tell people to do next."""

from pathlib import Path

from corvet.labels.gate import Verdict
from corvet.registry.records import Registration, find_version, remote_address
from corvet.study.folder import Study

ADD_IMAGES = "Add radiographs with `corvet add FOLDER`, then use `corvet run`."


def newest_worksheet(study: Study) -> Path | None:
    sheets = study.worksheets.glob("worksheet-*.csv")
    return max(sheets, key=lambda path: path.stat().st_mtime_ns, default=None)


def how_to_read(study: Study, *, first: bool) -> str:
    ways = [_how_to_place(sheet, first=first)] if (sheet := newest_worksheet(study)) else []
    if study.outline_tasks.exists():
        ways.append(_how_to_outline(study))
    return "\n".join(ways) or (
        "Add more radiographs, and reads of them (.mat files, a table of image, reader, landmark, "
        "x, y, masks or labelme files), with `corvet add`. Then use `corvet run`."
    )


def _how_to_outline(study: Study) -> str:
    return (
        f"{study.outline_tasks} lists the films to outline, the most useful first. In labelme, "
        f"draw a polygon for each of {', '.join(study.protocol.regions)}; or open a pre-label from "
        f"{study.outline_files}, correct it and tick its flag. Then use "
        "`corvet add FILES --reader NAME` and `corvet run`. Folders of masks can be added too."
    )


def _how_to_place(sheet: Path, *, first: bool) -> str:
    if first:
        return (
            f"To make the first read, copy {sheet}. For its first image, unless that is marked "
            "`test`, fill in your name and each landmark's x and y in pixels, as an image viewer "
            "shows them. Then use `corvet add COPY` and `corvet run`: one read is enough for "
            "pre-labels. DogHeart's .mat files can be added too."
        )
    return (
        f"Copy {sheet}, correct or place the points of some images, and put your name on their "
        f"rows. The most useful come first. Pre-labels are drawn in {sheet.parent / 'overlays'}. "
        "Then use `corvet add COPY` and `corvet run`."
    )


def after_release(study: Study, verdict: Verdict, registration: Registration) -> list[str]:
    # Only the embedded registry is asked, so that status never waits on a server.
    champion = None if remote_address() else find_version(study, "champion")
    promoted = champion is not None and champion.number == registration.version
    return [
        f"Version {registration.version} of {registration.name} is the "
        + ("champion." if promoted else "candidate."),
        f"Reader audit: {verdict.outcome}. {' '.join(verdict.reasons)}",
        f"Read {study.report}, then "
        + ("measure with `corvet predict`." if promoted else "use `corvet promote`."),
    ]
