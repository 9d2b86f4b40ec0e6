"""What follows a run: a check for drift, a promotion if the study opts in, and the news."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.core import Block
from prefect.cache_policies import NO_CACHE

from corvet.errors import CorvetError
from corvet.registry.versions import all_versions, find_version, version_folder
from corvet.status.news import counts, news
from corvet.status.state import why_outdated
from corvet.study.folder import Study
from corvet.util.documents import Record
from corvet.util.files import digest


class Sent(Record):
    """The notifications last sent, so that an idle study is not announced every night."""

    messages: dict[str, str] = {}
    block: str | None = None  # for when the fault is that params.yaml cannot be read


def shareable(error: Exception) -> str:
    """Describe an error without naming a file, as other libraries' messages may."""
    return str(error) if isinstance(error, CorvetError) else f"It met {type(error).__name__}."


@task(cache_policy=NO_CACHE, persist_result=False)
def conclude(folder: Path, worked: list[str], fault: str, *, scheduled: bool) -> None:
    study = Study(folder)
    extra = {} if fault else _follow_up(study, scheduled=scheduled)
    lines, messages = [], {"The run failed": fault}
    with suppress(CorvetError):  # the fault may be that a record cannot be read
        lines, messages = counts(study), news(study, fault) | extra
    lines.append(f"Stages with work to do: {', '.join(worked) or 'none'}.")
    lines += [f"{topic}: {message}" for topic, message in messages.items()]
    # Indented as code, so that a reader's name is never taken for markup.
    summary = "\n".join(f"    {line}" for line in "\n".join(lines).splitlines())
    if scheduled:
        sys.stderr.writelines(f"{topic}: {message}\n" for topic, message in extra.items())
        _notify(study, messages)
    create_markdown_artifact(summary, key="corvet-run", description="What the run did")


def _follow_up(study: Study, *, scheduled: bool) -> dict[str, str]:
    """Check for drift and, after a scheduled run, promote. Return the messages by topic."""
    steps = {"Drift": _drift, "Promotion": _promote} if scheduled else {"Drift": _drift}
    messages = {}
    for topic, step in steps.items():
        try:
            if message := step(study):
                messages[topic] = message
        except Exception as error:  # the run has done its work, and the news must still go out
            messages[topic] = f"It could not be done. {shareable(error)}"
    return messages


def _drift(study: Study) -> str | None:
    if not (champion := find_version(study, "champion")):
        return None
    from corvet.evaluation.drift import check_drift

    drift = check_drift(study, version_folder(study, champion))
    if not drift.findings:
        return None
    return f"{drift.images} new images differ from the champion's: {'; '.join(drift.findings)}."


def _promote(study: Study) -> str | None:
    candidate = find_version(study, "candidate") if study.params.promote.automatic else None
    if not candidate or "approved_at" in candidate.tags:
        return None
    # New test labels give the same weights a new version.
    recalled = (version for version in all_versions(study) if "rolled_back_at" in version.tags)
    if any(version.tags["weights"] == candidate.tags["weights"] for version in recalled):
        return f"Version {candidate.number} was not promoted: its weights were once rolled back."
    from corvet.registry.promotion import promote, review

    verdict = review(study, "candidate", outdated=why_outdated(study))
    if failed := verdict.failed:
        return f"Version {candidate.number} was not promoted: it fails {', '.join(failed)}."
    promote(study, verdict, waive=set(), reason="promote.automatic", approver="the schedule")
    return f"Version {candidate.number} passed every check, and is the champion."


def _notify(study: Study, messages: dict[str, str]) -> None:
    path = study.private / "notified.json"
    earlier = Sent.load(path)
    sent = {}
    block, name = earlier.block, "corvet"
    with suppress(CorvetError):
        block, name = study.params.schedule.notify, study.params.registry.name
    for topic, text in messages.items() if block else ():
        try:
            if earlier.messages.get(topic) != digest(text):
                notifier: Any = Block.load(str(block))
                notifier.notify(text, subject=f"{name}: {topic}")
            sent[topic] = digest(text)
        except Exception as error:  # each service has errors of its own, which may quote its secret
            sys.stderr.write(f"{block} did not send. {shareable(error)} The next run tries.\n")
    Sent(messages=sent, block=block).save(path)
