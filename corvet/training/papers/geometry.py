"""A protocol's right angles, index and classes, on batches of points and with gradients."""

import torch
from torch import Tensor

from corvet.domain.protocol import Classes, Line, Protocol

SOFTNESS = 0.02  # of a class boundary's value: how far either side of it the classes blend
TINY = 1e-6  # keeps a line of no length from dividing by zero


def squared(points: Tensor, protocol: Protocol) -> Tensor:
    """The orthogonal layer. A projection, unlike a slope, works at every angle."""
    for rule in protocol.constraints:
        if rule.kind == "right_angle":
            axis = _vector(points, rule.to, protocol)
            line = _vector(points, rule.line, protocol)
            overlap = (line * axis).sum(1, keepdim=True)
            along = axis * overlap / (axis.square().sum(1, keepdim=True) + TINY)
            shares = [0.0] * len(protocol.landmarks)
            start, end = protocol.ends(rule.line)
            shares[start], shares[end] = 0.5, -0.5
            points = points + points.new_tensor(shares)[:, None] * along[:, None]
    return points


def main_index(points: Tensor, protocol: Protocol) -> Tensor:
    def length(lines: tuple[Line, ...]) -> Tensor:
        vectors = torch.stack([_vector(points, line, protocol) for line in lines])
        return (vectors.square().sum(2) + TINY).sqrt().sum(0)

    index = protocol.main
    return index.scale * length(index.lengths) / length(index.over)


def class_logits(values: Tensor, classes: Classes) -> Tensor:
    """Soft classes: the largest logit is the class that the hard boundaries give."""
    edges = values.new_tensor([edge.value for edge in classes.boundaries])
    beyond = (values[:, None] - edges) / (SOFTNESS * edges.abs().mean())
    return torch.cat([torch.zeros_like(beyond[:, :1]), beyond.cumsum(1)], 1)


def _vector(points: Tensor, line: Line, protocol: Protocol) -> Tensor:
    start, end = protocol.ends(line)
    return points[:, end] - points[:, start]
