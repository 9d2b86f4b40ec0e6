"""Each reader against the others: bias, drift, and pre-labels accepted as they were."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from statistics import fmean
from typing import Literal

import numpy as np

from corvet.documents import Document
from corvet.labels.readings import Reading, shared
from corvet.labels.reads import oldest_first
from corvet.protocol.model import Index

FEWEST = 10  # images, before a habit is named
UNCRITICAL = 0.95  # share of pre-labels left untouched
NOTABLE = 0.5  # of the index's bias tolerance
SURE = 0.01  # p value. Several readers are tested, and nobody should be named by chance.


class Estimate(Document):
    value: float
    low: float
    high: float
    p: float


class Habits(Document):
    reader: str
    reads: int
    shared: int
    against: list[str]
    bias: Estimate | None
    drift: Estimate | None  # in the bias, from their first shared image to their last
    assisted: int
    untouched: int


class Finding(Document):
    reader: str
    kind: Literal["bias", "drift", "miscount", "untouched"]
    text: str
    images: list[str] = []


def habits(readings: list[Reading], index: str) -> list[Habits]:
    values = {
        image: {read.reader: indices[index] for read, indices in own}
        for image, own in shared(readings).items()
    }
    leanings, by_reader, found = _leanings(values), defaultdict(list), []
    for read, _ in readings:
        by_reader[read.reader].append(read)
    for reader, reads in sorted(by_reader.items()):
        images = [values[read.image] for read in oldest_first(reads) if read.image in values]
        gaps = np.array(
            [
                one[reader] - fmean(one[r] - leanings.get(r, 0) for r in one if r != reader)
                for one in images
            ]
        )
        bias, drift = _line(gaps) if len(gaps) > 2 else (None, None)
        assisted = [read for read in reads if read.shown == "prelabel"]
        found.append(
            Habits(
                reader=reader,
                reads=len(reads),
                shared=len(gaps),
                against=sorted({name for one in images for name in one} - {reader}),
                bias=bias,
                drift=drift,
                assisted=len(assisted),
                untouched=sum(read.untouched for read in assisted),
            )
        )
    return found


def _leanings(values: dict[str, dict[str, float]]) -> dict[str, float]:
    """Each reader's offset from the median reader, or one biased reader would taint the others."""
    gaps = defaultdict(list)
    for one in values.values():
        for a, b in combinations(one, 2):
            gaps[a, b].append(one[a] - one[b])
    if len(readers := sorted({name for pair in gaps for name in pair})) < 3:
        return {}
    weights = np.sqrt([len(each) for each in gaps.values()])
    design = np.array([[(r == a) - (r == b) for r in readers] for a, b in gaps])
    offsets = np.linalg.lstsq(design * weights[:, None], weights * list(map(fmean, gaps.values())))[
        0
    ]
    return dict(zip(readers, (offsets - np.median(offsets)).tolist(), strict=True))


def _line(gaps: np.ndarray) -> tuple[Estimate, Estimate]:
    from scipy import stats

    def estimate(value: float, error: float, freedom: int) -> Estimate:
        reach = stats.t.ppf(0.975, freedom) * error
        p = 2 * stats.t.sf(abs(value) / max(error, 1e-9), freedom)
        return Estimate(value=value, low=value - reach, high=value + reach, p=p)

    line, count = stats.linregress(np.linspace(0, 1, len(gaps)), gaps), len(gaps)
    drift = estimate(line.slope, np.nan_to_num(line.stderr), count - 2)
    return estimate(gaps.mean(), stats.sem(gaps), count - 1), drift


def findings(readers: list[Habits], name: str, index: Index | None) -> Iterator[Finding]:
    title, least = index.title if index else name, NOTABLE * ((index and index.bias_tolerance) or 0)
    alone = {one.reader: one.against[0] for one in readers if len(one.against) == 1}
    for one in readers:
        paired = alone.get(alone.get(one.reader, "")) == one.reader
        others = one.against[0] if paired else "the others"
        caveat = " With two readers, it is not known which is off." * paired
        for kind, found in (("bias", one.bias), ("drift", one.drift)):
            # Of two readers, each is the other's mirror image, so one finding does for both.
            if not found or one.shared < FEWEST or found.p > SURE or (paired and found.value < 0):
                continue
            way, size = "higher" if found.value > 0 else "lower", f"{abs(found.value):.3g}"
            when = "" if kind == "bias" else " at the end than at the start, compared with"
            text = f"{one.reader} reads {title} {size} {way}{when or ' than'} {others}"
            if abs(found.value) > least:
                text += f", on {one.shared} images.{caveat}"
                yield Finding.model_validate({"reader": one.reader, "kind": kind, "text": text})
        if one.assisted >= FEWEST and one.untouched >= UNCRITICAL * one.assisted:
            text = f"{one.reader} accepted {one.untouched} of {one.assisted} pre-labels untouched."
            yield Finding(reader=one.reader, kind="untouched", text=text)
