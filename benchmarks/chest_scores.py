"""Scoring of regions on mask files, with none of Corvet's own arithmetic."""

from pathlib import Path

import numpy as np
from PIL import Image


def mask(folder: Path, region: str, name: str) -> np.ndarray:
    return np.asarray(Image.open(folder / "masks" / region / name).convert("L")) > 127


def dice(found: Path, wanted: Path, region: str) -> float:
    """The mean over every image, refused or not."""
    names = [path.name for path in (wanted / "masks" / region).iterdir()]
    pairs = [(mask(found, region, name), mask(wanted, region, name)) for name in names]
    return float(np.mean([2 * np.sum(a & b) / (a.sum() + b.sum()) for a, b in pairs]))


def ctr(folder: Path, name: str) -> float:
    lungs = mask(folder, "left_lung", name) | mask(folder, "right_lung", name)
    heart, chest = (np.flatnonzero(one.any(axis=0)) for one in (mask(folder, "heart", name), lungs))
    return (np.ptp(heart) + 1) / (np.ptp(chest) + 1)
