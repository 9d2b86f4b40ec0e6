"""Train Corvet's own model of regions: the landmarks' networks, with a mask beside each heatmap.

The starter has landmarks too, and one first network gives both.
"""

from dataclasses import replace
from itertools import compress

import numpy as np

from corvet.domain.recipe import HeatmapRecipe
from corvet.inference.card import NETWORK_FILE, ZOOM_FILE, Zoom, anchors_of
from corvet.io.images import spaces
from corvet.training.data.anchors import anchored, region_template, span, which_are_small
from corvet.training.data.template import mean_shape
from corvet.training.fine_tuning import starter_card, starter_template
from corvet.training.job import Example, Job
from corvet.training.loop import Trainer
from corvet.training.train_heatmap import ZOOM, train_search, train_zoom
from corvet.training.trained import Trained
from corvet.util.arrays import Points

PATCH_FILL = 0.5  # of a patch's side that a small region spans


def train_masks(job: Job, recipe: HeatmapRecipe, trainer: Trainer) -> Trained:
    count = len(job.examples)
    if recipe.from_starter:
        small = [name in starter_card(job).small_regions for name in job.protocol.regions]
        template = starter_template(job)
        all_examples = anchored(job.examples + job.validation, small, like=template)
    else:
        small = which_are_small(job.examples)
        all_examples = anchored(job.examples + job.validation, small)
        if job.protocol.landmarks:
            template = mean_shape([example.points for example in all_examples[:count]], recipe.size)
        else:
            template = region_template(all_examples[:count], recipe.size)
    small_names = tuple(compress(job.protocol.regions, small))

    def learning(examples: list[Example]) -> Job:
        return replace(job, examples=examples[:count], validation=examples[count:])

    networks = {NETWORK_FILE: train_search(learning(all_examples), recipe, trainer, template)}
    if not (recipe.zoom and small_names):
        return Trained(networks, template, None, small_names)
    close = learning(
        [
            replace(example, outlines=tuple(compress(example.outlines, small)))
            for example in all_examples
        ]
    )
    marks = anchors_of(job.protocol, small_names, small_names)
    zoom = _zoom(close.examples, template)
    networks[ZOOM_FILE] = train_zoom(close, recipe, trainer, template, zoom, marks)
    return Trained(networks, template, zoom, small_names)


def _zoom(examples: list[Example], template: Points) -> Zoom:
    spans = [
        max(map(span, example.outlines)) * spaces.zoom(spaces.align(example.points, template))
        for example in examples
    ]
    scale = round(PATCH_FILL * ZOOM.size / float(np.median(spans)), 3)
    return Zoom(size=ZOOM.size, scale=scale, trust=1)
