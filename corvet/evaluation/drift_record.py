"""The result of the last check for drift from the champion's images."""

from pathlib import Path

from corvet.study.folder import Study
from corvet.util.documents import Record


class Drift(Record):
    champion: str = ""  # its fingerprint
    checked: list[str] = []  # every image that the checks have covered
    images: int = 0  # in the last check
    findings: list[str] = []


def drift_file(study: Study) -> Path:
    return study.private / "drift.json"
