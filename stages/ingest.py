"""Store new images from the inbox and set test patients aside."""

from corvet.ingest.update import ingest
from corvet.stages.outputs import write_metrics
from corvet.study.folder import Study


def run(study: Study) -> str:
    manifest, problems = ingest(study)
    images, patients = len(manifest.images), len(manifest.patients())
    refused = sum(problem.refused for problem in problems)
    figures = {"images": images, "patients": patients, "refused": refused}
    write_metrics(study, "ingest", figures | {"synthetic": manifest.synthetic})
    hint = "; `corvet status` says why" * bool(refused)
    return f"{images} images of {patients} patients, {refused} refused{hint}"
