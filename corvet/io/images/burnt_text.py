"""Blank text that is burnt into a film, whether or not it can be read.

A cheap pass finds clusters of sharp strokes, and a network looks for lines in each. The network
also takes vertebrae and teeth for lines, so a line must be drawn with those sharp strokes too.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from corvet.io.images import spaces
from corvet.io.images.lettering import is_lettering, is_plain_to_read, is_single_mark
from corvet.io.images.strokes import (
    FEWEST_CORNERS,
    Cluster,
    clusters,
    roughness,
    sides,
    stroke_mask,
)
from corvet.io.images.text_networks import detect, detect_overall
from corvet.util.arrays import Floats, Pixels

MOST_CLUSTERS = 300  # A speckled picture has thousands.
LETTER_SIZE = 16  # pixels, as the network is shown them
OVERVIEW = 448  # pixels on the longer side, at which the network sees the whole film
LEAD = 0.6  # of a line's height at each end, where a letter may fade into the film
MARGIN = 0.15  # of a line's height


class Search(NamedTuple):
    shrink: int
    contrasts: Floats  # the least of a stroke on black, on mid-grey and on white
    strictness: float


# Bone lies on mid-grey. The second search is for letters that are very large or blurred, and is
# stricter because shrinking sharpens bone too.
SEARCHES = Search(1, np.array([22.0, 30, 16]), 1), Search(3, np.array([60.0, 60, 30]), 2.5)


def blanked(pixels: Pixels) -> tuple[Pixels, int]:
    """Fill each line of text with the grey around it. Return the film and the number of lines."""
    lines = list(text_lines(pixels))
    clean = pixels.copy() if lines else pixels
    for corners in lines:
        _fill(clean, corners, float(np.median(_crop(pixels, corners))))
    return clean, len(lines)


def text_lines(pixels: Pixels) -> Iterator[Floats]:
    """Yield the four corners of each line of text, with a margin."""
    if min(pixels.shape) < 3:
        return
    grey = _in_8_bits(pixels)
    settled = np.zeros(grey.shape, np.uint8)
    rough = roughness(grey)
    for shrink, contrasts, strictness in SEARCHES:
        search = Search(shrink, contrasts * np.sqrt(rough), strictness + rough - 1)
        yield from _search(grey, search, settled)
        rough = max(rough, 1)  # Shrunk, a smooth film is as sharp as any.
    yield from _overview(grey, settled)


def _overview(grey: Pixels, settled: Pixels) -> Iterator[Floats]:
    """Yield the large lines with no sharp stroke, such as lead letters, if they can be read."""
    for box in map(_lying, detect_overall(grey, OVERVIEW)):
        if _crop(settled, box).mean() < 0.7 and is_plain_to_read(_crop(grey, box)):
            yield _whole_line(box, box, lead=LEAD)


def _search(grey: Pixels, search: Search, settled: Pixels) -> Iterator[Floats]:
    """Yield the lines at one scale. Mark them and side markers in `settled`, to be passed over."""
    shrink, small = search.shrink, grey
    if shrink > 1:
        # This is the mean of each block, several times faster than by cv2.resize.
        middles = slice(shrink // 2, None, shrink)
        small = cv2.blur(grey, (shrink, shrink))[middles, middles].copy()
    to_film = spaces.resizing(small.shape, (len(small) * shrink, small.shape[1] * shrink))

    def unsettled(points: Floats) -> Floats:
        x, y = np.rint(spaces.apply(to_film, points)).astype(int).T
        return points[settled[y, x] == 0]

    for cluster, light, mask in _candidates(small, search):
        for box in map(_lying, _boxes(light, mask, cluster, unsettled)):
            crop, strokes = _crop(light, box), _crop(mask, box)
            corners = _count_inside(box, cluster.corners)
            if not is_lettering(crop, strokes, corners, is_shrunk=shrink > 1):
                continue
            line = _whole_line(box, cluster.points)
            short, long = sides(line.astype(np.float32))
            if long <= 2.3 * short and is_single_mark(crop, strokes):
                _fill(settled, spaces.apply(to_film, line), 1)
                continue
            # The faint end of a line has no corners, so it is in no cluster.
            points = np.vstack([cluster.points, _strokes_round(box, mask)])
            line = spaces.apply(to_film, _whole_line(box, points, lead=LEAD))
            _fill(settled, line, 1)
            yield line


def _boxes(
    light: Pixels, mask: Pixels, cluster: Cluster, unsettled: Callable[[Floats], Floats]
) -> Iterator[Floats]:
    """Look at a cluster, and look again in other ways for as long as corners are left."""
    if len(unsettled(cluster.corners)) >= FEWEST_CORNERS:
        yield from detect(light, unsettled(cluster.points), LETTER_SIZE / cluster.letter_size, 0)
    if len(rest := unsettled(cluster.corners)) >= 2 * FEWEST_CORNERS:
        letter_size = min(cluster.letter_size, sides(rest)[0], 1.5 * LETTER_SIZE) / 1.5
        yield from detect(light, rest, LETTER_SIZE / letter_size, 180)
    if len(rest := unsettled(cluster.corners)) >= 4 * FEWEST_CORNERS:
        # The strokes alone show text that the film's bright border hides from the network.
        letter_size = min(cluster.letter_size, sides(rest)[0], 1.5 * LETTER_SIZE)
        yield from detect(mask, rest, LETTER_SIZE / letter_size, 0)


def _candidates(grey: Pixels, search: Search) -> list[tuple[Cluster, Pixels, Pixels]]:
    """List each cluster, with the film in which its strokes are light and the mask of those."""
    candidates = []
    for light in (grey, cv2.bitwise_not(grey)):
        mask = stroke_mask(light, search.contrasts)
        candidates += [(each, light, mask) for each in clusters(light, mask, search.strictness)]
    # The gaps between letters are strokes too, but fewer, so the letters come first.
    candidates.sort(key=lambda candidate: -len(candidate[0].points))
    return candidates[:MOST_CLUSTERS]


def _in_8_bits(pixels: Pixels) -> Pixels:
    """Spread the film's greys over 8 bits, with room for text that is far whiter or blacker."""
    low, high = np.percentile(pixels[::8, ::8], [2, 98]).tolist()
    darkest, lightest, *_ = cv2.minMaxLoc(pixels)
    room = (high - low) / 2 or lightest - darkest
    low, high = max(darkest, low - room), min(lightest, high + room)
    return cv2.convertScaleAbs(
        cv2.subtract(pixels, np.array([low // 1])), alpha=255 / max(high - low, 1)
    )


def _lying(box: Floats) -> Floats:
    """Order a box's corners so that its long side comes first."""
    first, second = np.linalg.norm(box[[1, 3]] - box[0], axis=1)
    return box if first >= second else np.roll(box, 1, axis=0)


def _crop(picture: Pixels, box: Floats) -> Pixels:
    width, height = np.linalg.norm(box[[1, 3]] - box[0], axis=1)
    flat = np.array([[0, 0], [width, 0], [width, height]], np.float32)
    matrix = cv2.getAffineTransform(box[:3].astype(np.float32), flat)
    size = int(width) + 1, int(height) + 1
    return cv2.warpAffine(
        picture, matrix, size, flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE
    )


def _count_inside(box: Floats, points: Floats) -> int:
    axes = box[[1, 3]] - box[0]
    shares = (points - box[0]) @ axes.T / np.sum(axes**2, axis=1)
    return int(np.all((shares >= 0) & (shares <= 1), axis=1).sum())


def _strokes_round(box: Floats, mask: Pixels) -> Floats:
    """List the pixels of stroke that lie within a few letters of a box."""
    reach = 2 * np.linalg.norm(box[3] - box[0])
    left, top = (box.min(axis=0) - reach).clip(0).astype(int)
    right, bottom = (box.max(axis=0) + reach).clip(0).astype(int)
    points: Floats = np.argwhere(mask[top:bottom, left:right])[:, ::-1] + np.array(
        [left, top], float
    )
    return points


def _whole_line(box: Floats, strokes: Floats, *, lead: float = 0) -> Floats:
    """Widen a box to the strokes that carry its line on or stick out of it, and add a margin."""
    axes = box[[1, 3]] - box[0]
    length, height = np.linalg.norm(axes, axis=1)
    axes /= [[length], [height]]
    along, across = axes @ (strokes - box[0]).T
    start, end = 0, length
    in_line = np.sort(along[(across > 0) & (across < height)])
    for place in in_line:
        if end < place < end + height:
            end = place
    for place in in_line[::-1]:
        if start - height < place < start:
            start = place
    near = across[(along >= start) & (along <= end) & (abs(across - height / 2) < 0.8 * height)]
    margin = MARGIN * height + 1
    start, end = start - margin - lead * height, end + margin + lead * height
    top = min(near.min(initial=0) - 2, -margin)
    bottom = max(near.max(initial=0) + 2, height + margin)
    corners: Floats = box[0] + [[start, top], [end, top], [end, bottom], [start, bottom]] @ axes
    return corners


def _fill(picture: Pixels, corners: Floats, grey: float) -> None:
    cv2.fillConvexPoly(picture, np.rint(corners).astype(np.int32), (grey,))
