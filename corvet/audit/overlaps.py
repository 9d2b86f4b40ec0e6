"""Measure how well readers' outlines coincide."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from statistics import fmean

import numpy as np

from corvet.domain.read import Read
from corvet.util.documents import Document


class Overlap(Document):
    region: str
    a: str
    b: str
    n: int
    dice: float
    lowest: float


def overlaps(reads: Iterable[Read]) -> list[Overlap]:
    """Compute Dice for each region and pair of readers, who each have one read of an image."""
    drawn = defaultdict(list)
    for read in sorted(reads, key=lambda read: read.reader):
        for region, outline in read.regions.items():
            drawn[read.image, region].append((read.reader, np.array(outline)))
    if not drawn:
        return []

    from corvet.io.images.outlines import overlap  # OpenCV is slow to load

    scores = defaultdict(list)
    for (_, region), outlines in drawn.items():
        for (a, outline_a), (b, outline_b) in combinations(outlines, 2):
            scores[region, a, b].append(overlap(outline_a, outline_b)[0])
    return [
        Overlap(region=region, a=a, b=b, n=len(dice), dice=fmean(dice), lowest=min(dice))
        for (region, a, b), dice in sorted(scores.items())
    ]
