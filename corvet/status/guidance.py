"""What to tell people to do next."""

from pathlib import Path

from corvet.audit.verdict import Verdict
from corvet.evaluation.drift_record import Drift, drift_file
from corvet.registry.records import Registration, remote_address
from corvet.registry.versions import find_version
from corvet.status.counts import Counts
from corvet.study.folder import Study

ADD_IMAGES = "Add radiographs with `corvet add FOLDER`, then use `corvet run`."
TO_READ = {
    "first": "unread",
    "anew": "to read again in this audit round",
    "second": "awaiting another blind read",
    "recount": "to recount",
    "dispute": "disputed",
}


def newest_worksheet(study: Study) -> Path | None:
    sheets = study.worksheets.glob("worksheet-*.csv")
    return max(sheets, key=lambda path: path.stat().st_mtime_ns, default=None)


def how_to_read(study: Study, *, first: bool) -> str:
    ways = []
    if sheet := newest_worksheet(study):
        ways.append(f"For a spreadsheet, copy {sheet}, fill it in and `corvet add` it.")
    if study.outline_tasks.exists():
        ways.append(f"For labelme, {study.outline_tasks} lists the films to outline.")
    if not ways:
        return "Add more radiographs with `corvet add`, then use `corvet run`."
    aim = "To make the first read" if first else "To read more"
    return "\n".join([f"{aim}, use `corvet review --reader NAME`, then `corvet run`.", *ways])


def left_to_read(counts: Counts) -> list[str]:
    parts = [
        f"{counts.to_read[key]} {text}" for key, text in TO_READ.items() if key in counts.to_read
    ]
    return [f"Left to read: {', '.join(parts)}."] if parts else []


def how_to_recount(counts: Counts) -> list[str]:
    if not counts.miscounted:
        return []
    labels = "1 label is" if counts.miscounted == 1 else f"{counts.miscounted} labels are"
    return [
        f"{labels} disputed for the count of vertebrae. `corvet review --reader NAME` gives each "
        "reader their own to correct or confirm, and `--adjudicator NAME` can settle anyone's."
    ]


def still_to_read(study: Study, counts: Counts) -> list[str]:
    """What promotion will ask of the readers."""
    needs = {
        "images read blind by two readers": (counts.read_twice, study.params.gate.min_images),
        "test patients read": (counts.test_patients_read, study.params.promote.min_patients),
    }
    short = [f"{least} {what} (there are {n})" for what, (n, least) in needs.items() if n < least]
    return [f"Promotion needs {' and '.join(short)}."] if short else []


def after_release(
    study: Study, verdict: Verdict, registration: Registration, counts: Counts
) -> list[str]:
    # Only the embedded registry is asked, so that status never waits on a server.
    champion = None if remote_address() else find_version(study, "champion")
    promoted = champion is not None and champion.number == registration.version
    drift = Drift.load(drift_file(study))
    drifted = drift.findings if not champion or champion.fingerprint == drift.champion else []
    short = [] if promoted else still_to_read(study, counts)
    advice = "measure with `corvet predict`." if promoted else "use `corvet promote`."
    if short:
        advice = "read more with `corvet review`, or try `corvet predict --model candidate`."
    return [
        *(f"Drift in the last {drift.images} new images: {finding}." for finding in drifted),
        f"Version {registration.version} of {registration.name} is the "
        + ("champion." if promoted else "candidate."),
        f"Reader audit: {verdict.outcome}. {' '.join(verdict.reasons)}",
        *short,
        f"Read {study.report} and model_card.html in {study.reports}, then {advice}",
    ]
