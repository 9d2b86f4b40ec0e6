"""Store new images from the inbox and set test patients aside."""

from corvet.ingest.update import ingest
from corvet.stages.outputs import SEE_STATUS, write_metrics
from corvet.study.folder import Study


def run(study: Study) -> str:
    manifest, problems = ingest(study)
    images, patients = (
        len(manifest.images),
        len({film.patient for film in manifest.images.values()}),
    )
    refused = sum(problem.refused for problem in problems)
    figures = {"images": images, "patients": patients, "refused": refused}
    write_metrics(study, "ingest", figures | {"synthetic": manifest.synthetic})
    summary = f"{images} images of {patients} patients, {refused} refused"
    return summary + SEE_STATUS if refused else summary
