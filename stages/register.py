"""Record the release in MLflow as the candidate."""

from corvet.registry.records import Registration
from corvet.stages.outputs import WAITING, was_skipped
from corvet.study.folder import Study


def run(study: Study) -> str:
    if was_skipped(study.release):
        Registration().save(study.registration)
        return WAITING

    from corvet.registry.register import register  # MLflow is slow to load

    registration = register(study)
    registration.save(study.registration)
    return f"version {registration.version} of {registration.name} is the candidate"
