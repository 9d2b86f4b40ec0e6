"""Each reader against the others: bias, drift, and pre-labels accepted as they were."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean
from typing import Literal

import numpy as np

from corvet.audit.readings import Reading, shared
from corvet.domain.protocol import Index
from corvet.domain.read import oldest_first
from corvet.util.documents import Document

FEWEST = 10  # images, before a habit is named
UNCRITICAL = 0.95  # share of pre-labels left untouched
NOTABLE = 0.5  # of the index's bias tolerance
SURE = 0.01  # p value. Several readers are tested, and nobody should be named by chance.

Values = dict[str, dict[str, float]]  # by image, then reader


class Estimate(Document):
    value: float
    low: float
    high: float
    p: float


class ReaderBias(Document):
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


def reader_biases(readings: list[Reading], index: str) -> list[ReaderBias]:
    values = {
        image: {read.reader: indices[index] for read, indices in own}
        for image, own in shared(readings).items()
    }
    by_reader, found = defaultdict(list), []
    for read, _ in readings:
        by_reader[read.reader].append(read)
    orders = {
        reader: [read.image for read in oldest_first(reads) if read.image in values]
        for reader, reads in by_reader.items()
    }
    levelled = _levelled(values, orders)
    for reader, reads in sorted(by_reader.items()):
        gaps = np.array(
            [
                values[image][reader] - fmean(v for r, v in levelled[image].items() if r != reader)
                for image in orders[reader]
            ]
        )
        bias, drift = _line(gaps) if len(gaps) > 2 else (None, None)
        assisted = [read for read in reads if read.shown == "prelabel"]
        found.append(
            ReaderBias(
                reader=reader,
                reads=len(reads),
                shared=len(gaps),
                against=sorted({name for i in orders[reader] for name in values[i]} - {reader}),
                bias=bias,
                drift=drift,
                assisted=len(assisted),
                untouched=sum(read.untouched for read in assisted),
            )
        )
    return found


def _levelled(values: Values, orders: dict[str, list[str]]) -> Values:
    """Less each reader's offset and drift from the median reader, or one would taint the others."""
    columns = {reader: n for n, reader in enumerate(r for r, images in orders.items() if images)}
    if len(columns) < 3:
        return values
    terms: dict[tuple[str, str], np.ndarray] = {}
    for reader, column in columns.items():
        for n, image in enumerate(images := orders[reader]):
            row = terms[image, reader] = np.zeros((2, len(columns)))
            row[:, column] = 1, ((n + 0.5) / len(images) - 0.5) * (len(images) >= FEWEST)
    pairs = [(image, *pair) for image, own in values.items() for pair in pairwise(own)]
    design = [(terms[image, a] - terms[image, b]).ravel() for image, a, b in pairs]
    gaps = [values[image][a] - values[image][b] for image, a, b in pairs]
    fit = np.linalg.lstsq(np.array(design), gaps)[0].reshape(2, -1)
    fit -= np.median(fit, axis=1, keepdims=True)
    return {
        image: {r: value - float(np.sum(terms[image, r] * fit)) for r, value in own.items()}
        for image, own in values.items()
    }


def _line(gaps: np.ndarray) -> tuple[Estimate, Estimate]:
    from scipy import stats

    def estimate(value: float, error: float, freedom: int) -> Estimate:
        reach = stats.t.ppf(0.975, freedom) * error
        p = 2 * stats.t.sf(abs(value) / max(error, 1e-9), freedom)
        return Estimate(value=value, low=value - reach, high=value + reach, p=p)

    line, count = stats.linregress(np.linspace(0, 1, len(gaps)), gaps), len(gaps)
    drift = estimate(line.slope, np.nan_to_num(line.stderr), count - 2)
    return estimate(gaps.mean(), stats.sem(gaps), count - 1), drift


def findings(readers: list[ReaderBias], name: str, index: Index | None) -> Iterator[Finding]:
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
