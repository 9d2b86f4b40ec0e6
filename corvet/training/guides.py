"""Guide regions: outlines that a model of landmarks learns only to place a line by.

A heatmap cannot tell where along a curved border the widest span ends, so it reads that span
short. An outline can. Readers of landmarks draw none, so the starter draws it for them.
"""

from dataclasses import replace

import cv2
import numpy as np

from corvet.inference.card import NETWORK_FILE
from corvet.inference.masks import SeenMask, outline_of
from corvet.inference.runtime import open_network
from corvet.io.images import spaces
from corvet.io.images.decode import decode
from corvet.io.images.film import Film
from corvet.io.images.outlines import simplified, widest_span
from corvet.training.fine_tuning import starter_card, starter_rows
from corvet.training.job import Example, Job
from corvet.util.arrays import Floats, Outline, Points
from corvet.util.parallel import in_parallel


def guide_regions(job: Job) -> tuple[str, ...]:
    """The regions whose widest span is a line of the protocol, and that the starter outlines."""
    known = starter_card(job).protocol.regions
    return tuple(rule.widest_of for rule in job.protocol.constraints if rule.widest_of in known)


def with_guides(job: Job, examples: list[Example]) -> list[Example]:
    """Add the starter's outlines, stretched so that each has the span that the readers drew."""
    if not job.guides:
        return examples
    assert job.starter
    card, protocol = starter_card(job), job.protocol
    network = open_network(job.starter / NETWORK_FILE)
    template = np.array(card.template)[starter_rows(job)]
    rules = [rule for rule in protocol.constraints if rule.widest_of in job.guides]

    def guided(example: Example) -> Example:
        view = spaces.align(example.points, template)
        grey = Film(decode(example.image).pixels).view(view, card.size)
        *_, (masks,) = network(grey[None, None].astype(np.float32))
        logits = dict(zip(card.protocol.regions, masks, strict=True))
        outlines = []
        for rule, region in zip(rules, job.guides, strict=True):
            outline = outline_of([SeenMask.of(logits[region], view, card.size)])
            span = example.points[protocol.ends(rule.line)]
            if outline is None:  # the two lines' ends then stand in for it
                ends = np.vstack([span, example.points[protocol.ends(rule.to)]])
                outline = cv2.convexHull(ends.astype(np.float32))[:, 0].astype(float)
            outlines.append(stretched(outline, span, protocol.vector(example.points, rule.to)))
        return replace(example, outlines=tuple(map(simplified, outlines)))

    distinct = list(dict.fromkeys(examples))  # self-training repeats the labelled ones
    made = dict(zip(distinct, in_parallel(guided, distinct), strict=True))
    return [made[example] for example in examples]


def stretched(outline: Outline, span: Points, axis: Floats) -> Outline:
    """Move and stretch an outline across `axis`, until it is as wide as `span` and lies on it."""
    across = np.array([-axis[1], axis[0]]) / np.linalg.norm(axis)
    middle = span.mean(axis=0) @ across
    ends = widest_span(outline, axis) @ across
    scale = np.linalg.norm(span[1] - span[0]) / np.ptp(ends)
    sides = outline @ across
    return np.asarray(outline + np.outer(middle + scale * (sides - ends.mean()) - sides, across))
