"""Draw points, measured lines and outlines on a film."""

import io
from itertools import chain, cycle

import cv2
import numpy as np
from PIL import Image

from corvet.domain.protocol import Line, Protocol
from corvet.domain.read import Drawing, as_arrays, in_order
from corvet.inference.prediction import Prediction
from corvet.inference.strip import spine_axes
from corvet.io.images import spaces
from corvet.io.images.decode import OVERLAY_COMMENT
from corvet.io.images.film import Film, stretch
from corvet.util.arrays import Floats, Pixels, Points

SIDE, CLOSE_SIDE = 900, 560
BAR = 34
# Okabe and Ito's colours, which stay apart for colour-blind readers.
MODEL, READERS, REFUSED = (230, 159, 0), (86, 180, 233), (204, 121, 167)
PALETTE = (MODEL, READERS, (0, 158, 115), REFUSED, (240, 228, 66), (213, 94, 0))
MAX_NAMED_LANDMARKS = 10
NAME_WIDTH, NAME_HEIGHT = 100, 18
FONT = cv2.FONT_HERSHEY_SIMPLEX
SUBPIXEL_BITS = 4
RULER, NAMES = 0.3, 0.62  # vertebrae below the discs, so that the spine stays in sight


def overlay(
    pixels: Pixels, prediction: Prediction, protocol: Protocol, *, label: Drawing | None = None
) -> bytes:
    """Draw the prediction as a JPEG, over the readers' label if there is one."""
    canvas, to_canvas = _canvas(pixels)
    counted = protocol.spine.line if protocol.spine and prediction.discs else None
    if label:
        _outline(canvas, label, to_canvas, READERS)
    if label and label.points:
        _draw(canvas, spaces.apply(to_canvas, in_order(label.points, protocol)), protocol, READERS)
    if protocol.regions:
        _outline(canvas, prediction, to_canvas, MODEL if prediction.measurements else REFUSED)
    if protocol.landmarks and prediction.points:
        points = spaces.apply(to_canvas, in_order(prediction.points, protocol))
        colour = REFUSED if prediction.flags else MODEL
        _draw(canvas, points, protocol, colour, but=counted)
        if not label and len(points) <= MAX_NAMED_LANDMARKS:
            named = dict(zip(protocol.landmarks, points, strict=True))
            _name(canvas, {n: p for n, p in named.items() if n not in (counted or ())}, colour)
    if counted:
        _ruler(canvas, prediction, protocol, to_canvas)
    bars = [_bar(canvas, _caption(prediction, protocol))]
    if prediction.notice:
        bars.append(_bar(canvas, prediction.notice))
    return _jpeg(np.vstack([canvas, *bars]))


def compared(pixels: Pixels | None, drawings: list[Drawing], protocol: Protocol) -> bytes:
    """Draw a JPEG of the part of a film that holds the drawings, each in a colour of PALETTE."""
    points = np.vstack([_all_points(drawn) for drawn in drawings])
    low, high = points.min(axis=0), points.max(axis=0)
    zoom = 0.7 * CLOSE_SIDE / (high - low).max()
    view = spaces.affine(np.eye(2) * zoom, (low + high) / 2, spaces.centre((CLOSE_SIDE,) * 2))
    grey = Film(np.zeros((1, 1), np.uint8) if pixels is None else pixels).view(view, CLOSE_SIDE)
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    for drawn, colour in zip(drawings, cycle(PALETTE)):
        _outline(canvas, drawn, view, colour)
        if drawn.points:
            _draw(canvas, spaces.apply(view, in_order(drawn.points, protocol)), protocol, colour)
    return _jpeg(canvas)


def _all_points(drawn: Drawing) -> Points:
    return np.array([*drawn.points.values(), *chain(*drawn.regions.values())]).reshape(-1, 2)


def _canvas(pixels: Pixels) -> tuple[Pixels, Floats]:
    height, width = (max(1, round(side * SIDE / max(pixels.shape))) for side in pixels.shape)
    method = cv2.INTER_AREA if max(pixels.shape) > SIDE else cv2.INTER_CUBIC
    grey = cv2.resize(stretch(pixels), (width, height), interpolation=method)
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    return canvas, spaces.resizing(pixels.shape, grey.shape)


def _jpeg(canvas: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(canvas).save(file, "JPEG", quality=88, comment=OVERLAY_COMMENT)
    return file.getvalue()


def _outline(canvas: Pixels, drawn: Drawing, to_canvas: Floats, colour: tuple[int, ...]) -> None:
    for outline in as_arrays(drawn.regions).values():
        _line(canvas, spaces.apply(to_canvas, np.vstack([outline, outline[0]])), colour, 1)


def _draw(
    canvas: Pixels,
    points: Points,
    protocol: Protocol,
    colour: tuple[int, ...],
    *,
    but: Line | None = None,
) -> None:
    """`but` is a line that a ruler stands for. Only its ends are marked, and lightly."""
    for line in protocol.lines:
        if line != but:
            _line(canvas, points[protocol.ends(line)], colour, 2)
    for name, point in zip(protocol.landmarks, _fixed_point(points), strict=True):
        radius = 2 if name in (but or ()) else 4
        cv2.circle(canvas, point, radius << SUBPIXEL_BITS, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)


def _name(canvas: Pixels, points: dict[str, Floats], colour: tuple[int, ...]) -> None:
    """Label the points from the top down, moving each name below any that it would cover."""
    taken: list[tuple[float, float]] = []
    for name, (x, y) in sorted(points.items(), key=lambda pair: pair[1][1]):
        for other_x, other_y in taken:
            if abs(x - other_x) < NAME_WIDTH:
                y = max(y, other_y + NAME_HEIGHT)
        taken.append((x, y))
        _write(canvas, name, (x + 8, y - 8), colour)


def _ruler(canvas: Pixels, prediction: Prediction, protocol: Protocol, to_canvas: Floats) -> None:
    """Draw a tick under each disc, and each vertebra's name between its two ticks."""
    assert protocol.spine
    discs = spaces.apply(to_canvas, np.array(prediction.discs))
    colour = REFUSED if prediction.flags else MODEL
    chest = _all_points(prediction).mean(axis=0)
    _, down = spine_axes(discs[[0, -1]], spaces.apply(to_canvas, chest))
    _line(canvas, discs + RULER * down, colour, 1)
    for disc in discs:
        _line(canvas, np.array([disc, disc + RULER * down]), colour, 2)
    for name, middle in zip(protocol.spine.vertebrae, (discs[:-1] + discs[1:]) / 2, strict=True):
        width, height = cv2.getTextSize(name, FONT, 0.5, 1)[0]
        x, y = middle + NAMES * down
        _write(canvas, name, (x - width / 2, y + height / 2), colour)


def _fixed_point(points: Points) -> list[list[int]]:
    return list(np.round(points * 2**SUBPIXEL_BITS).astype(int).tolist())


def _line(canvas: Pixels, points: Points, colour: tuple[int, ...], width: int) -> None:
    corners = np.array(_fixed_point(points), np.int32)
    cv2.polylines(canvas, [corners], False, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)


def _write(canvas: Pixels, text: str, at: tuple[float, float], colour: tuple[int, ...]) -> None:
    for shade, shadow in (((0, 0, 0), 1), (colour, 0)):
        place = int(at[0]) + shadow, int(at[1]) + shadow
        cv2.putText(canvas, text, place, FONT, 0.5, shade, 1, cv2.LINE_AA)


def _caption(prediction: Prediction, protocol: Protocol) -> str:
    parts = [
        f"{name} {protocol.text(value, name)}"
        for name, value in prediction.indices.items()
        if name in protocol.indices
    ]
    if not parts:
        parts = [f"not measured: {', '.join(prediction.flags or prediction.region_flags)}"]
    if prediction.synthetic:
        parts.insert(0, "SYNTHETIC")
    return "  |  ".join([*parts, "research use only"])


def _bar(canvas: Pixels, text: str) -> Pixels:
    """A line of text to go under the canvas."""
    bar = np.zeros((BAR, *canvas.shape[1:]), np.uint8)
    scale = min(0.6, (canvas.shape[1] - 16) / cv2.getTextSize(text, FONT, 1, 1)[0][0])
    if scale > 0:
        cv2.putText(bar, text, (8, BAR - 11), FONT, scale, (255,) * 3, 1, cv2.LINE_AA)
    return bar
