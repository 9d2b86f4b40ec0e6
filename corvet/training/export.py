"""Write a network as ONNX, and prove that the file answers as the network does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from torch import Tensor, nn

from corvet.errors import CorvetError
from corvet.inference.runtime import open_network
from corvet.training.learner import Network
from corvet.util.arrays import Floats

# Points are in view pixels, and masks are logits.
TOLERANCES = {"points": 0.05, "classes": 0.001, "confidence": 0.001, "masks": 0.01}
TOLERANCES |= {"discs": 0.001, "numbers": 0.001}

ROUNDING = 1e-5  # a share of an output's largest value; two runtimes differ by less
ROUNDING_TRIALS = 32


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


def export(network: Network, path: Path, batches: Sequence[Floats]) -> None:
    write_onnx(network, path, batches[0])
    check_parity(network, path, batches)


def write_onnx(network: Network, path: Path, views: Floats) -> None:
    """The file takes batches of the shape of `views`. This moves the network to the CPU."""
    try:
        program = torch.onnx.export(
            Answering(network).cpu(),
            (torch.from_numpy(views),),
            input_names=["views"],
            output_names=list(network.answers),
            verbose=False,
        )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise CorvetError(
            f"The network cannot be written as ONNX ({cause}). Name another encoder in params.yaml."
        ) from None
    assert program is not None
    # Each node carries a stack trace, which names this machine's paths.
    ClearMetadataAndDocStringPass()(program.model)
    program.save(path, external_data=False)


def check_parity(network: Network, path: Path, batches: Sequence[Floats]) -> None:
    """Compare every value of every output, on every batch."""
    exported = open_network(path)
    for views in batches:
        wanted, leeways = _answers_and_leeways(network, views)
        outputs = zip(network.answers, exported(views), wanted, leeways, strict=True)
        for name, actual, expected, leeway in outputs:
            gaps = np.abs(actual - expected)
            wrong = ~(gaps <= TOLERANCES[name] + leeway)  # a NaN is wrong too
            if wrong.any():
                raise CorvetError(
                    f"The ONNX export's {name} differ from the trained network's by "
                    f"{gaps[wrong].max():.3f}. Name another encoder in params.yaml."
                )


@torch.no_grad()
def _answers_and_leeways(network: Network, views: Floats) -> tuple[list[Floats], list[Floats]]:
    """The network's answers, and how far rounding alone could move each value.

    That is next to nothing, except for a landmark whose heatmap has two equal peaks.
    """
    outputs = network.eval()(torch.from_numpy(views))
    answers = [answer.numpy() for answer in network.answer(outputs)]
    leeways = [np.zeros_like(answer) for answer in answers]
    random = torch.Generator().manual_seed(0)
    for _ in range(ROUNDING_TRIALS):
        rounded = tuple(
            output + ROUNDING * output.abs().max() * torch.randn(output.shape, generator=random)
            for output in outputs
        )
        for leeway, answer, moved in zip(leeways, answers, network.answer(rounded), strict=True):
            # Twice the move, since a flat heatmap has more peaks than there are trials.
            np.maximum(leeway, 2 * np.abs(moved.numpy() - answer), out=leeway)
    return answers, leeways
