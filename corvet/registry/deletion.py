"""Delete a version or its report from MLflow, with the files that MLflow itself would leave."""

import shutil

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from corvet.registry.client import connect
from corvet.registry.records import Version
from corvet.study.folder import Study

REPORT = "report"  # the evaluation's folder among a run's artifacts


def delete_report(study: Study, version: Version) -> None:
    """The run keeps its figures, its model card and its lineage."""
    with connect(study) as client:
        run = client.get_model_version(study.params.registry.name, str(version.number)).run_id
        get_artifact_repository(client.get_run(str(run)).info.artifact_uri).delete_artifacts(REPORT)


def delete_version(study: Study, version: Version) -> None:
    """The weights lie in a logged model, apart from both the version and its run."""
    name, number = study.params.registry.name, str(version.number)
    with connect(study) as client:
        run = client.get_run(str(client.get_model_version(name, number).run_id))
        for output in run.outputs.model_outputs if run.outputs else ():
            location = client.get_logged_model(output.model_id).artifact_location
            get_artifact_repository(location).delete_artifacts()
            client.delete_logged_model(output.model_id)
        get_artifact_repository(run.info.artifact_uri).delete_artifacts()
        client.delete_run(run.info.run_id)
        client.delete_model_version(name, number)
    shutil.rmtree(study.private / "models" / version.fingerprint, ignore_errors=True)
