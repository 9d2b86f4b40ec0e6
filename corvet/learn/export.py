"""Write a network as ONNX, and prove that the file answers as the network does."""

import warnings
from pathlib import Path

import numpy as np
import torch

from corvet.arrays import Floats
from corvet.errors import CorvetError
from corvet.learn.network import HeatmapNetwork
from corvet.measure.runtime import open_network

TOLERANCE = 0.05  # view pixels


def export(network: HeatmapNetwork, path: Path, views: Floats) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter is several times faster, and writes no source paths into the file.
        torch.onnx.export(
            network,
            (torch.from_numpy(views[:1]),),
            str(path),
            dynamo=False,
            opset_version=17,
            input_names=["views"],
            output_names=["points", "confidence"],
            dynamic_axes={name: {0: "batch"} for name in ("views", "points", "confidence")},
        )
    with torch.no_grad():
        expected = network(torch.from_numpy(views))[0].numpy()
    # The median, since rounding may tip a landmark between two equal peaks.
    gap = np.median(np.abs(open_network(path)(views)[0] - expected))
    if not gap <= TOLERANCE:
        raise CorvetError(
            f"The ONNX export is {gap:.2f} pixels away from the trained network. "
            "Name another encoder in params.yaml."
        )
