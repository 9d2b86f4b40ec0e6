"""Train the model of regions and export it to ONNX."""

from corvet.stages import train
from corvet.study.folder import Study


def run(study: Study) -> str:
    return train.run(study, "regions")
