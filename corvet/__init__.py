"""Corvet: from dog chest radiographs to an audited heart-size model."""

import os

__version__ = "0.1.0"

# Our libraries read these when imported, so they are set before any of them can be.
os.environ.update(
    DO_NOT_TRACK="1",
    DVC_NO_ANALYTICS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_RECORD_ENV_VARS_IN_MODEL_LOGGING="false",
    ORT_DISABLE_TELEMETRY="1",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    RAY_USAGE_STATS_ENABLED="0",
)
