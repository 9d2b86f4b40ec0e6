"""What follows a run: a check for drift, a promotion if the study opts in, and the news."""

import sys
from pathlib import Path

from prefect import task
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.core import Block
from prefect.cache_policies import NO_CACHE

from corvet.documents import Record
from corvet.errors import CorvetError
from corvet.files import digest
from corvet.registry.records import find_version, version_folder
from corvet.study.folder import Study
from corvet.study.news import counts, news


class Sent(Record):
    """So that a study which stands still is not announced every night."""

    messages: dict[str, str] = {}


@task(cache_policy=NO_CACHE, persist_result=False)
def conclude(folder: Path, worked: list[str], fault: str, *, scheduled: bool) -> None:
    study, extra = Study(folder), {}
    steps = {"Drift": _drift, "Promotion": _promote if scheduled and not fault else None}
    for topic, step in steps.items():
        try:
            if step and (said := step(study)):
                extra[topic] = said
        except CorvetError as error:
            extra[topic] = f"It could not be done. {error}"
    messages = news(study, fault) | extra
    lines = [*counts(study), f"Stages with work to do: {', '.join(worked) or 'none'}."]
    text = "\n".join([*lines, *(f"{topic}: {said}" for topic, said in messages.items())])
    # Indented as code, so that a reader's name is never taken for markup.
    summary = "\n".join(f"    {line}" for line in text.splitlines())
    create_markdown_artifact(summary, key="corvet-run", description="What the run did")
    sys.stderr.writelines(f"{topic}: {said}\n" for topic, said in extra.items())
    if scheduled and study.params.schedule.notify:
        _notify(study, study.params.schedule.notify, messages)


def _drift(study: Study) -> str | None:
    if not (champion := find_version(study, "champion")):
        return None
    from corvet.evaluation.drift import check_drift

    found = check_drift(study, version_folder(study, champion))
    if not (found and found.findings):
        return None
    return f"{found.images} new images differ from the champion's: {'; '.join(found.findings)}."


def _promote(study: Study) -> str | None:
    candidate = find_version(study, "candidate") if study.params.promote.automatic else None
    if not candidate or "approved_at" in candidate.tags:  # so a rollback is never undone
        return None
    from corvet.registry.promote import promote, review

    if failed := (found := review(study, "candidate")).failed:
        return f"Version {candidate.number} was not promoted: it fails {', '.join(failed)}."
    promote(study, found, waive=set(), reason="promote.automatic", approver="the schedule")
    return f"Version {candidate.number} passed every check, and is the champion."


def _notify(study: Study, block: str, messages: dict[str, str]) -> None:
    path = study.private / "notified.json"
    earlier, sent = Sent.load(path).messages, {}
    for topic, text in messages.items():
        try:
            if earlier.get(topic) != digest(text):
                subject = f"{study.params.registry.name}: {topic}"
                Block.load(block).notify(text, subject=subject)  # type: ignore[union-attr]
            sent[topic] = digest(text)
        except Exception as error:  # each service has errors of its own, which may quote its secret
            sys.stderr.write(
                f"{block} did not send ({type(error).__name__}). The next run tries.\n"
            )
    Sent(messages=sent).save(path)
