"""Change the champion, and record who did so, when and why."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from corvet.domain.manifest import Manifest
from corvet.errors import CorvetError
from corvet.evaluation.contest import contests
from corvet.evaluation.results import EVALUATION_FILE, PART_PREFIXES, Evaluation
from corvet.inference.card import ModelCard, learnt_images, part_folders
from corvet.inference.starter import STARTER
from corvet.registry.checks import Check, champion_check, own_checks
from corvet.registry.client import connect
from corvet.registry.records import Registration, Version
from corvet.registry.versions import all_versions, find_version, require_version, version_folder
from corvet.study.folder import Study

MAX_TAG = 1000
READS_MEND = {"audit", "test"}  # the checks that more reads can mend


@dataclass(frozen=True)
class Review:
    version: Version
    champion: Version | None
    checks: list[Check]
    synthetic: bool

    @property
    def failed(self) -> list[str]:
        return [check.name for check in self.checks if not check.passed]


def review(study: Study, reference: str, *, outdated: str | None) -> Review:
    """Run every check on a version. `outdated` says why the study is not up to date, if so."""
    if reference == STARTER:
        raise CorvetError(
            "The starter has not been validated on your films, so it cannot be promoted. "
            "Read some films, use `corvet run`, and promote the model that it makes."
        )
    version, champion = require_version(study, reference), find_version(study, "champion")
    folder = version_folder(study, version)
    manifest = Manifest.load(study.manifest)
    synthetic = _check_synthetic(study, version, folder, manifest)
    checks = list(own_checks(folder, study.params.promote))
    if champion and champion.number != version.number:
        checks += _against(study, folder, version_folder(study, champion))
    if gone := _withdrawn(folder, manifest):
        checks.append(Check("withdrawn", False, f"it learnt from {gone} withdrawn images"))
    return Review(version, champion, [*checks, _current(study, version, outdated)], synthetic)


def _withdrawn(folder: Path, manifest: Manifest) -> int:
    return len(learnt_images(folder) & manifest.withdrawn.images.keys())


def _current(study: Study, version: Version, outdated: str | None) -> Check:
    if outdated:
        return Check("current", False, outdated)
    last = Registration.load(study.registration)
    if "candidate" in version.aliases and last.fingerprint != version.fingerprint:
        return Check("current", False, f"this study's reports are of version {last.version}")
    return Check("current", True, "the study is up to date")


def _check_synthetic(study: Study, version: Version, folder: Path, manifest: Manifest) -> bool:
    synthetic = Evaluation.from_json(folder / EVALUATION_FILE).synthetic
    real = any(other.tags["synthetic"] == "false" for other in all_versions(study))
    if synthetic and (real or not all(entry.synthetic for entry in manifest.images.values())):
        raise CorvetError(
            f"Version {version.number} comes from synthetic images, and this study has real ones. "
            "Keep real radiographs in a study of their own."
        )
    return synthetic


def _against(study: Study, folder: Path, champion: Path) -> Iterator[Check]:
    results = contests(study, folder, champion)
    kinds = [ModelCard.load(part).protocol.main.kind for part in part_folders(folder)]
    for prefix, part in zip(PART_PREFIXES, part_folders(champion), strict=False):
        protocol = ModelCard.load(part).protocol
        check = champion_check(results[protocol.main.kind], protocol, study.params.promote)
        if protocol.main.kind not in kinds:
            check = Check("champion", False, f"it lacks the champion's {protocol.main.title}")
        yield check._replace(name=prefix + check.name)


def promote(study: Study, reviewed: Review, *, waive: set[str], reason: str, approver: str) -> None:
    if unwaived := [name for name in reviewed.failed if name not in waive]:
        options = " ".join(f"--waive {name}" for name in unwaived)
        advice = f"To promote it even so, add {options} --reason TEXT."
        if READS_MEND.intersection(unwaived):
            advice = f"More reads may mend that: see `corvet status`. {advice}"
        raise CorvetError(
            f"Version {reviewed.version.number} was not promoted: "
            f"it fails {', '.join(unwaived)}. {advice}"
        )
    if reviewed.failed and not reason.strip():
        raise CorvetError("A waiver is recorded with its reason. Add --reason TEXT.")
    tags = {
        "approved_by": approver,
        "approved_at": _now(),
        "approval_reason": reason,
        "waived_checks": ",".join(reviewed.failed),
    }
    if reviewed.champion and reviewed.champion.number != reviewed.version.number:
        tags["replaced"] = str(reviewed.champion.number)
    _crown(study, reviewed.version, reviewed.champion, tagged=reviewed.version, tags=tags)


def rollback(study: Study, reference: str | None, *, reason: str, approver: str) -> Version:
    """Restore the previous champion, or the former one that `reference` names."""
    champion = require_version(study, "champion")
    if not (reference := reference or champion.tags.get("replaced")):
        raise CorvetError(f"Version {champion.number} is the first champion. There is no way back.")
    version = require_version(study, reference)
    if "approved_at" not in version.tags or version.number == champion.number:
        raise CorvetError(
            f"Version {version.number} is not a former champion. See `corvet models`."
        )
    folder = version_folder(study, version)
    manifest = Manifest.load(study.manifest)
    _check_synthetic(study, version, folder, manifest)
    if _withdrawn(folder, manifest) and not reason.strip():
        raise CorvetError(
            f"Version {version.number} learnt from a withdrawn patient. "
            "To restore it even so, add --reason TEXT."
        )
    tags = {"rolled_back_by": approver, "rolled_back_at": _now(), "rollback_reason": reason}
    _crown(study, version, champion, tagged=champion, tags=tags | {"restored": str(version.number)})
    return version


def _crown(
    study: Study,
    version: Version,
    expected: Version | None,
    *,
    tagged: Version,
    tags: dict[str, str],
) -> None:
    if any(len(value) > MAX_TAG for value in tags.values()):
        raise CorvetError(f"A name or a reason may have {MAX_TAG} characters at most.")
    name = study.params.registry.name
    with FileLock(study.private / "champion.lock"), connect(study) as client:
        now = find_version(study, "champion")
        if (now and now.number) != (expected and expected.number):
            raise CorvetError("Someone changed the champion meanwhile. Use the command again.")
        # The plain tags hold the last decision, and one more tag keeps each for good.
        kept = {
            f"decision.{datetime.now(UTC):%Y%m%dT%H%M%S.%f}": json.dumps(tags, ensure_ascii=False)
        }
        for key, value in (tags | kept).items():
            client.set_model_version_tag(name, str(tagged.number), key, value)
        client.set_registered_model_alias(name, "champion", str(version.number))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
