"""Simulated readers, who place landmarks and draw outlines about as repeatably as clinicians do."""

import zlib
from dataclasses import dataclass

import numpy as np

from corvet.io.protocols.load import load_protocol
from corvet.synthetic.geometry import normal
from corvet.util.arrays import Outline, Points

# Spread in vertebrae, along and across the line that each landmark ends. An edge is easier to find
# than a place on that edge, so the heart's points wander most across their lines.
JITTER = np.array(
    [(0.07, 0.08), (0.08, 0.13), (0.06, 0.13), (0.06, 0.13), (0.045, 0.05), (0.045, 0.05)]
)
APEX = 1
OUTLINE_JITTER = 0.012  # of a region's size, in its place and in each of its dimensions


@dataclass(frozen=True)
class SimulatedReader:
    """Lengths are in vertebrae."""

    name: str
    apex_bias: float = 0  # how far past the apex they click, which is also their bias in VHS
    tolerance: float = 0.2  # how far off a pre-labelled point may be before they move it

    def read(self, truth: Points, *, seed: int, shown: Points | None = None) -> Points:
        """A blind read, or a correction of the pre-label `shown`.

        Readers who are given the same seed still err independently.
        """
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode())])
        protocol = load_protocol("vhs")
        vertebra = protocol.unit(truth)
        # A measuring tool keeps the short axis square to the reader's own long axis.
        clicks = protocol.squared(truth + vertebra * self._errors(truth, rng))
        if shown is None:
            return clicks
        close = np.linalg.norm(shown - clicks, axis=1, keepdims=True) <= self.tolerance * vertebra
        return np.where(close, shown, clicks)

    def outline(self, truth: Outline, *, seed: int) -> Outline:
        rng = np.random.default_rng([seed, zlib.crc32(self.name.encode()), len(truth)])
        stretch, shift = rng.normal(0, OUTLINE_JITTER, (2, 2))
        middle, size = truth.mean(axis=0), np.ptp(truth, axis=0)
        return np.asarray(middle + (truth - middle) * (1 + stretch) + shift * size / 2)

    def _errors(self, truth: Points, rng: np.random.Generator) -> Points:
        lines = np.repeat(truth[1::2] - truth[::2], 2, axis=0)
        errors = rng.normal(0, JITTER)
        errors[APEX, 0] += self.apex_bias
        along = lines / np.linalg.norm(lines, axis=1, keepdims=True)
        return np.asarray(errors[:, :1] * along + errors[:, 1:] * normal(lines))


READERS = (
    SimulatedReader("simulated-a", apex_bias=0.05, tolerance=0.18),
    SimulatedReader("simulated-b", apex_bias=-0.05, tolerance=0.22),
)
