"""A value for every image, refused or not. Benchmarks demand one; a patient never gets it."""

import math

from corvet.domain.protocol import Protocol
from corvet.domain.read import in_order
from corvet.inference.prediction import Prediction


def best_guess(prediction: Prediction, protocol: Protocol) -> float:
    """Measure the main index, or take the middle of the likeliest class."""
    index = protocol.main
    if index.classes and prediction.classes:
        likeliest = max(index.classes.names, key=prediction.classes.__getitem__)
        low, high = index.plausible
        edges = [low, *(edge.value for edge in index.classes.boundaries), high]
        n = index.classes.names.index(likeliest)
        return (edges[n] + edges[n + 1]) / 2
    value = protocol.measure(in_order(prediction.points, protocol))[protocol.main_index]
    return sum(index.plausible) / 2 if math.isnan(value) else value
