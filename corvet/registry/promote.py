"""Make a version the champion, and record who did so and why."""

from dataclasses import dataclass
from datetime import UTC, datetime

from corvet.errors import CorvetError
from corvet.evaluation.results import EVALUATION_FILE, Evaluation
from corvet.registry.checks import Check, run_checks
from corvet.registry.client import connect
from corvet.registry.records import Version, require_version, version_folder
from corvet.study.folder import Study
from corvet.study.manifest import Manifest
from corvet.study.status import status


@dataclass(frozen=True)
class Review:
    version: Version
    checks: list[Check]
    synthetic: bool


def review(study: Study, reference: str) -> Review:
    version = require_version(study, reference)
    folder = version_folder(study, version)
    evaluation = Evaluation.from_json(folder / EVALUATION_FILE)
    images = Manifest.load(study.manifest).images.values()
    if evaluation.synthetic and not all(entry.synthetic for entry in images):
        raise CorvetError(
            f"Version {version.number} comes from synthetic images, and this study has real ones. "
            "Keep real radiographs in a study of their own."
        )
    checks = run_checks(folder, study.params.promote)
    found = status(study)
    detail = "the study is up to date" if found.state == "registered" else found.next[0]
    checks.append(Check("current", found.state == "registered", detail))
    return Review(version, checks, evaluation.synthetic)


def promote(study: Study, found: Review, *, waive: set[str], reason: str, approver: str) -> None:
    failed = [check.name for check in found.checks if not check.passed]
    if unwaived := [name for name in failed if name not in waive]:
        options = " ".join(f"--waive {name}" for name in unwaived)
        raise CorvetError(
            f"Version {found.version.number} was not promoted: it fails {', '.join(unwaived)}. "
            f"To promote it even so, add {options} --reason TEXT."
        )
    if failed and not reason.strip():
        raise CorvetError("A waiver is recorded with its reason. Add --reason TEXT.")
    tags = {
        "approved_by": approver,
        "approved_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "approval_reason": reason,
        "waived_checks": ",".join(failed),
    }
    name, number = study.params.registry.name, str(found.version.number)
    with connect(study) as client:
        for key, value in tags.items():
            client.set_model_version_tag(name, number, key, value)
        client.set_registered_model_alias(name, "champion", number)
