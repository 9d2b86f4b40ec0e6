"""Write a network as ONNX, and prove that the file answers as the network does."""

import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from corvet.arrays import Floats
from corvet.errors import CorvetError
from corvet.learn.network import Network
from corvet.measure.runtime import open_network

# Points are in view pixels, and masks are logits.
TOLERANCES = {"points": 0.05, "classes": 0.001, "confidence": 0.001, "masks": 0.01}


class Answering(nn.Module):
    """A network as its exported file behaves."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self.eval()

    def forward(self, views: Tensor) -> tuple[Tensor, ...]:
        return self.network.answer(self.network(views))

    @torch.no_grad()
    def look(self, views: Floats) -> list[Floats]:
        device = next(self.parameters()).device
        return [answer.cpu().numpy() for answer in self(torch.from_numpy(views).to(device))]


def write_onnx(network: Network, path: Path, views: Floats) -> None:
    """The file takes batches of the shape of `views`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # The tracing exporter is several times faster, and writes no source paths into the file.
        torch.onnx.export(
            Answering(network).cpu(),
            (torch.from_numpy(views),),
            str(path),
            dynamo=False,
            opset_version=17,
            input_names=["views"],
            output_names=list(network.answers),
        )


def export(network: Network, path: Path, batches: list[Floats]) -> None:
    write_onnx(network, path, batches[0])
    exported, wanted = (
        [look(views) for views in batches] for look in (open_network(path), Answering(network).look)
    )
    for n, name in enumerate(network.answers):
        # The median, since rounding may tip a landmark between two equal peaks.
        gap = np.median([np.abs(a[n] - b[n]) for a, b in zip(exported, wanted, strict=True)])
        if not gap <= TOLERANCES[name]:
            raise CorvetError(
                f"The ONNX export's {name} differ from the trained network's by {gap:.3f}. "
                "Name another encoder in params.yaml."
            )
