"""Check whether new images differ from those that the champion was made with."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy import stats

from corvet.domain.manifest import Manifest
from corvet.evaluation.drift_record import Drift, drift_file
from corvet.evaluation.results import EVALUATION_FILE, Evaluation
from corvet.inference.card import learnt_images
from corvet.inference.model import Model
from corvet.io.images.decode import decode
from corvet.io.images.film import stretch
from corvet.study.folder import Study
from corvet.util.arrays import Floats, Pixels
from corvet.util.parallel import spread

FEWEST, MOST = 20, 150  # images in each sample. New ones wait until there are enough.
LOOKS = ("pixels a side", "width over height", "brightness", "contrast", "fine detail")
CHANCE = 0.01 / (len(LOOKS) + 2)  # each test's chance of a finding when nothing has changed
APART = 0.3  # the Kolmogorov-Smirnov distance under which a change is too small to matter


def check_drift(study: Study, champion: Path) -> Drift:
    """Compare the new images with the champion's. With too few, return the last check."""
    present = Manifest.load(study.manifest).images.keys()
    earlier = Drift.load(drift_file(study))
    if earlier.champion != champion.name:
        earlier = Drift()
    learnt = learnt_images(champion)
    held = set(Evaluation.from_json(champion / EVALUATION_FILE).images)
    unseen = present - learnt - held
    new, taught, scored = (
        sorted(present & images)[:MOST] for images in (unseen - set(earlier.checked), learnt, held)
    )
    if len(new) < FEWEST or not taught:
        return earlier
    findings = list(_differences(LOOKS, _features(study, taught), _features(study, new)))
    if scored:  # the model is too sure of the images that it learnt from
        model = Model(champion)
        names = ("the model's confidence", model.protocol.main.title)
        before, now = _features(study, scored, model), _features(study, new, model)
        findings += _differences(names, before, now)
    drift = Drift(
        champion=champion.name, checked=sorted(unseen), images=len(new), findings=findings
    )
    drift.save(drift_file(study), indent=None)
    return drift


def _features(study: Study, images: list[str], model: Model | None = None) -> Floats:
    def describe(image: str) -> tuple[float, ...]:
        pixels = decode(study.image(image)).pixels
        if not model:
            return _looks(pixels)
        answer = model.measure(pixels)
        return answer.confidence, answer.indices.get(model.protocol.main_index, np.nan)

    return np.array(list(spread(describe, images, "Checking for drift")))


def _looks(pixels: Pixels) -> tuple[float, ...]:
    small = cv2.resize(stretch(pixels), (256, 256), interpolation=cv2.INTER_AREA).astype(np.float32)
    height, width = pixels.shape
    detail = np.abs(cv2.Laplacian(small, -1)).mean()
    looks = np.sqrt(height * width), width / height, small.mean(), small.std(), detail
    return tuple(map(float, looks))


def _differences(names: tuple[str, ...], before: Floats, now: Floats) -> Iterator[str]:
    for name, *sides in zip(names, before.T, now.T, strict=True):
        old, new = (side[~np.isnan(side)] for side in sides)
        test = stats.ks_2samp(old, new) if len(old) and len(new) else None
        if test and test.pvalue < CHANCE and test.statistic > APART:
            yield f"{name} has a median of {np.median(new):.4g}, and had {np.median(old):.4g}"
