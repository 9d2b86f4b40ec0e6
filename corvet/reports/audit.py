"""The audit of readers as one self-contained page."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corvet.audit.agreement import Audit
from corvet.audit.readings import Reading, ratings, shared
from corvet.domain.protocol import Protocol
from corvet.inference.overlay import PALETTE, compared
from corvet.io.images.decode import decode
from corvet.reports import plots
from corvet.reports.pages import render, save_page

PLOTTED = 6  # how many pairs of readers are plotted: those who share most images


class Audited(NamedTuple):
    audit: Audit
    protocol: Protocol | None
    readings: list[Reading]


def write_page(
    path: Path,
    parts: list[Audited],
    films: dict[str, Path],
    *,
    synthetic: bool,
    remarks: Sequence[str] = (),
) -> None:
    sections = [_section(part, films) for part in parts if part.audit.indices]
    body = render(
        __file__,
        sections=sections,
        synthetic=synthetic,
        remarks=remarks,
        colours=lambda: cycle(PALETTE),
        zip=zip,
    )
    save_page(path, body, title="Audit of readers", synthetic=synthetic)


def _section(part: Audited, films: dict[str, Path]) -> dict[str, object]:
    audit, protocol, readings = part
    first = [reading for reading in readings if reading.read.purpose == "read"]
    main = next(iter(audit.indices))
    titles = {name: index.title for name, index in protocol.indices.items()} if protocol else {}
    by_image = shared(reading for reading in first if main in reading.indices)
    overlays = {}
    for image in (disagreement.image for disagreement in audit.worst):
        if protocol and all(read.placed for read, _ in by_image[image]):
            pixels = decode(films[image]).pixels if image in films else None
            overlays[image] = compared(pixels, [read for read, _ in by_image[image]], protocol)
    return {
        "audit": audit,
        "titles": {name: titles.get(name, name) for name in audit.indices},
        "title": titles.get(main, main),
        "plots": list(_plots(audit, first, main, titles.get(main, main))),
        "overlays": overlays,
    }


def _plots(audit: Audit, first: list[Reading], index: str, title: str) -> Iterator[bytes]:
    values = ratings(first, index)
    for pair in sorted(audit.indices[index].pairs, key=lambda pair: -pair.n)[:PLOTTED]:
        images = sorted(values[pair.a].keys() & values[pair.b].keys())
        a, b = (
            np.array([values[reader][image] for image in images]) for reader in (pair.a, pair.b)
        )
        figure = plots.bland_altman(a, b, pair.bland_altman, title=title, names=(pair.a, pair.b))
        yield plots.as_png(figure, dpi=110)
