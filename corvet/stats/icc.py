"""The six intraclass correlations of McGraw & Wong, with 95% intervals."""

import warnings
from collections.abc import Sequence

import numpy as np

from corvet.util.arrays import Floats
from corvet.util.documents import Document

FORMS = ("ICC(1,1)", "ICC(A,1)", "ICC(C,1)", "ICC(1,k)", "ICC(A,k)", "ICC(C,k)")
MAIN_FORM = "ICC(A,1)"

# A variance under this share of the total is rounding error.
_NEGLIGIBLE = 1e-12


class Icc(Document):
    """An ICC and its interval. A figure is None where readers agree too little for its formula."""

    icc: float | None
    low: float | None
    high: float | None

    @property
    def grade(self) -> str:
        """Koo & Li's grade of the interval, such as "moderate to good"."""
        if self.low is None or self.high is None:
            return "not graded"
        return " to ".join(dict.fromkeys([_grade(self.low), _grade(self.high)]))


def intraclass(block: Floats) -> dict[str, Icc]:
    """Compute every form from a complete block of images by readers.

    The result is empty where no reader's ratings vary.
    """
    if np.ptp(block, axis=0).max() <= _NEGLIGIBLE * np.abs(block).max():
        return {}
    # An ICC has no unit, and pingouin's sums of squares are most exact near zero.
    block = (block - block.mean()) / np.ptp(block)
    block = block / block.std()
    within = block - block.mean(axis=1, keepdims=True)
    perfect = Icc(icc=1, low=1, high=1)
    if within.var() < _NEGLIGIBLE:
        return dict.fromkeys(FORMS, perfect)
    forms = _by_pingouin(block)
    if within.var(axis=0).max() < _NEGLIGIBLE:
        forms |= {"ICC(C,1)": perfect, "ICC(C,k)": perfect, **_with_constant_offsets(block)}
    return forms


def one_way(images: Sequence[Sequence[float]]) -> Icc | None:
    """Compute ICC(1,1) with Searle's interval. Images may differ in their readers and how many."""
    from scipy.stats import f

    sizes = np.array([len(image) for image in images])
    means = np.array([np.mean(image) for image in images])
    ratings = np.concatenate(images)
    if np.ptp(means) <= _NEGLIGIBLE * np.abs(ratings).max():
        return None
    freedom = len(images) - 1, len(ratings) - len(images)
    between = sizes @ np.square(means - ratings.mean()) / freedom[0]
    within = np.square(ratings - np.repeat(means, sizes)).sum() / freedom[1]
    if within <= _NEGLIGIBLE * between:
        return Icc(icc=1, low=1, high=1)
    typical_size = (len(ratings) - sizes @ sizes / len(ratings)) / freedom[0]
    ratios = between / within / np.array([1, *f.ppf([0.975, 0.025], *freedom)])
    return _checked(*(ratios - 1) / (ratios + typical_size - 1))


def _by_pingouin(block: Floats) -> dict[str, Icc]:
    import pandas as pd
    import pingouin

    image, reader = np.indices(block.shape).reshape(2, -1)
    frame = pd.DataFrame({"image": image, "reader": reader, "rating": block.ravel()})
    options = dict(pingouin.options)
    pingouin.options.clear()
    pingouin.options["round"] = None  # by default it rounds intervals to two decimals
    try:
        # It divides by zero in the cases that are handled here, and uses deprecated pandas calls.
        with warnings.catch_warnings(action="ignore"):
            table = pingouin.intraclass_corr(frame, "image", "reader", "rating")
    finally:
        pingouin.options.update(options)
    return {row.Type: _checked(row.ICC, *row.CI95) for row in table.itertuples()}


def _with_constant_offsets(block: Floats) -> dict[str, Icc]:
    """Compute absolute agreement in the limit of no residual, where pingouin divides by zero."""
    from scipy.stats import f

    images, readers = block.shape
    ratio = block.mean(axis=0).var(ddof=1) / block.mean(axis=1).var(ddof=1)
    ratios = ratio * np.array([1, *f.ppf([0.975, 0.025], images - 1, readers - 1)])
    return {
        "ICC(A,1)": _checked(*1 / (1 + ratios)),
        "ICC(A,k)": _checked(*1 / (1 + ratios / readers)),
    }


def _checked(icc: float, low: float, high: float) -> Icc:
    """Drop a figure that is past a pole of its formula, so that it cannot pass as agreement.

    Such a figure is hugely negative, or above 1.
    """
    if not -1 / np.sqrt(_NEGLIGIBLE) < icc <= 1:
        return Icc(icc=None, low=None, high=None)
    return Icc(
        icc=float(icc),
        low=float(low) if -np.inf < low <= icc else None,
        high=float(high) if icc <= high <= 1 else None,
    )


def _grade(icc: float) -> str:
    if icc < 0.5:
        return "poor"
    if icc < 0.75:
        return "moderate"
    return "good" if icc <= 0.9 else "excellent"
