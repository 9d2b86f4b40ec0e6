"""The rules by which the human skull radiographs are scored."""

from pathlib import Path

import numpy as np
import pandas as pd

MM_A_PIXEL = 0.2


def reference(folder: Path, landmarks: list[str]) -> dict[str, np.ndarray]:
    """Each image's points: the mean of the two doctors'."""
    means = pd.read_csv(folder / "points.csv").groupby(["image", "landmark"])[["x", "y"]].mean()
    return {image: means.loc[image].loc[landmarks].to_numpy() for image in means.index.unique(0)}
