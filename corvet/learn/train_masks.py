"""Train Corvet's own model of regions: the landmarks' networks, with a mask beside each heatmap."""

from dataclasses import replace
from itertools import compress

import numpy as np

from corvet.arrays import Points
from corvet.images import spaces
from corvet.learn.anchors import anchored, region_template, small_ones, span
from corvet.learn.job import Example, Job
from corvet.learn.loop import Trainer
from corvet.learn.train_heatmap import ZOOM, train_search, train_zoom
from corvet.learn.trained import Trained
from corvet.measure.card import NETWORK_FILE, ZOOM_FILE, Zoom, anchor_regions
from corvet.recipe import MaskRecipe

PATCH_FILL = 0.5  # of a patch's side that a small region spans


def train_masks(job: Job, recipe: MaskRecipe, trainer: Trainer) -> Trained:
    small, count = small_ones(job.examples), len(job.examples)
    names = tuple(compress(job.protocol.regions, small))
    every = anchored(job.examples + job.validation, small)
    template = region_template(every[:count], recipe.size)

    def learning(examples: list[Example]) -> Job:
        return replace(job, examples=examples[:count], validation=examples[count:])

    networks = {NETWORK_FILE: train_search(learning(every), recipe, trainer, template)}
    if not (recipe.zoom and names):
        return Trained(networks, template, None, names)
    close = learning([replace(one, outlines=tuple(compress(one.outlines, small))) for one in every])
    marks = [n for n, name in enumerate(anchor_regions(job.protocol, names)) if name in names]
    zoom = _zoom(close.examples, template)
    networks[ZOOM_FILE] = train_zoom(close, recipe, trainer, template, zoom, marks)
    return Trained(networks, template, zoom, names)


def _zoom(examples: list[Example], template: Points) -> Zoom:
    spans = [
        max(map(span, one.outlines)) * spaces.zoom(spaces.align(one.points, template))
        for one in examples
    ]
    scale = round(PATCH_FILL * ZOOM.size / float(np.median(spans)), 3)
    return Zoom(size=ZOOM.size, scale=scale, trust=1)
