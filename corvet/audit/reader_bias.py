"""Compare each reader with the others: bias, drift, and pre-labels accepted untouched."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean
from typing import Literal

import numpy as np

from corvet.audit.readings import Reading, shared_values
from corvet.domain.protocol import Index
from corvet.domain.read import oldest_first
from corvet.util.documents import Document

FEWEST = 10  # images that a finding needs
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
    values = shared_values(readings, index)
    by_reader = defaultdict(list)
    for read, _ in readings:
        by_reader[read.reader].append(read)
    orders = {
        reader: [read.image for read in oldest_first(reads) if read.image in values]
        for reader, reads in by_reader.items()
    }
    levelled = _levelled(values, orders)
    biases = []
    for reader, reads in sorted(by_reader.items()):
        images = orders[reader]
        gaps = []
        for image in images:
            others = fmean(value for name, value in levelled[image].items() if name != reader)
            gaps.append(values[image][reader] - others)
        bias, drift = _bias_and_drift(np.array(gaps)) if len(gaps) > 2 else (None, None)
        assisted = [read for read in reads if read.shown == "prelabel"]
        biases.append(
            ReaderBias(
                reader=reader,
                reads=len(reads),
                shared=len(gaps),
                against=sorted({name for image in images for name in values[image]} - {reader}),
                bias=bias,
                drift=drift,
                assisted=len(assisted),
                untouched=sum(read.untouched for read in assisted),
            )
        )
    return biases


def _levelled(values: Values, orders: dict[str, list[str]]) -> Values:
    """Remove each reader's offset and drift, taken against the median reader.

    Otherwise one biased reader would make the others look biased too.
    """
    readers = [reader for reader, images in orders.items() if images]
    if len(readers) < 3:
        return values
    terms: dict[tuple[str, str], np.ndarray] = {}  # a read's weights on each offset and drift
    for column, reader in enumerate(readers):
        images = orders[reader]
        for n, image in enumerate(images):
            weights = terms[image, reader] = np.zeros((2, len(readers)))
            weights[0, column] = 1
            if len(images) >= FEWEST:
                weights[1, column] = (n + 0.5) / len(images) - 0.5
    pairs = [(image, *pair) for image, rated in values.items() for pair in pairwise(rated)]
    design = [(terms[image, a] - terms[image, b]).ravel() for image, a, b in pairs]
    gaps = [values[image][a] - values[image][b] for image, a, b in pairs]
    fit = np.linalg.lstsq(np.array(design), gaps)[0].reshape(2, -1)
    fit -= np.median(fit, axis=1, keepdims=True)
    return {
        image: {
            name: value - float(np.sum(terms[image, name] * fit)) for name, value in rated.items()
        }
        for image, rated in values.items()
    }


def _bias_and_drift(gaps: np.ndarray) -> tuple[Estimate, Estimate]:
    from scipy import stats

    def estimate(value: float, error: float, freedom: int) -> Estimate:
        reach = stats.t.ppf(0.975, freedom) * error
        p = 2 * stats.t.sf(abs(value) / max(error, 1e-9), freedom)
        return Estimate(value=value, low=value - reach, high=value + reach, p=p)

    count = len(gaps)
    line = stats.linregress(np.linspace(0, 1, count), gaps)
    drift = estimate(line.slope, np.nan_to_num(line.stderr), count - 2)
    return estimate(gaps.mean(), stats.sem(gaps), count - 1), drift


def findings(readers: list[ReaderBias], name: str, index: Index | None) -> Iterator[Finding]:
    title = index.title if index else name
    notable = NOTABLE * index.bias_tolerance if index and index.bias_tolerance else 0
    partners = {stats.reader: stats.against[0] for stats in readers if len(stats.against) == 1}
    for stats in readers:
        reader = stats.reader
        paired = partners.get(partners.get(reader, "")) == reader
        others = stats.against[0] if paired else "the others"
        for kind, estimate, comparison in (
            ("bias", stats.bias, "than"),
            ("drift", stats.drift, "at the end than at the start, compared with"),
        ):
            if not estimate or stats.shared < FEWEST or estimate.p > SURE:
                continue
            # Of two readers, each is the other's mirror image, so one finding does for both.
            if paired and estimate.value < 0:
                continue
            if abs(estimate.value) > notable:
                direction = "higher" if estimate.value > 0 else "lower"
                text = f"{reader} reads {title} {abs(estimate.value):.3g} {direction}"
                text += f" {comparison} {others}, on {stats.shared} images."
                if paired:
                    text += " With two readers, it is not known which is off."
                yield Finding.model_validate({"reader": reader, "kind": kind, "text": text})
        if stats.assisted >= FEWEST and stats.untouched >= UNCRITICAL * stats.assisted:
            text = f"{reader} accepted {stats.untouched} of {stats.assisted} pre-labels untouched."
            yield Finding(reader=reader, kind="untouched", text=text)
