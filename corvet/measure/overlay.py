"""Draw points, measured lines and outlines on a film."""

import io
from itertools import cycle

import cv2
import numpy as np
from PIL import Image

from corvet.arrays import Floats, Pixels, Points
from corvet.images import spaces
from corvet.images.decode import OVERLAY_COMMENT
from corvet.images.film import Film, stretch
from corvet.labels.reads import Drawing, as_arrays, in_order
from corvet.measure.prediction import Prediction
from corvet.protocol.model import Protocol

SIDE, CLOSE_SIDE = 900, 560
BAR = 34
# Okabe and Ito's colours, which stay apart for colour-blind readers.
MODEL, READERS, REFUSED = (230, 159, 0), (86, 180, 233), (204, 121, 167)
EACH = (MODEL, READERS, (0, 158, 115), REFUSED, (240, 228, 66), (213, 94, 0))
MAX_NAMED_LANDMARKS = 10
FONT = cv2.FONT_HERSHEY_SIMPLEX
SUBPIXEL_BITS = 4


def overlay(
    pixels: Pixels, prediction: Prediction, protocol: Protocol, *, label: Drawing | None = None
) -> bytes:
    """A JPEG of the prediction, over the readers' label where one is given."""
    canvas, to_canvas = _canvas(pixels)
    if label:
        _outline(canvas, label, to_canvas, READERS)
    if label and label.points:
        _draw(canvas, spaces.apply(to_canvas, in_order(label.points, protocol)), protocol, READERS)
    if protocol.regions:
        _outline(canvas, prediction, to_canvas, MODEL if prediction.measurements else REFUSED)
    if protocol.landmarks and prediction.points:
        points = spaces.apply(to_canvas, in_order(prediction.points, protocol))
        colour = REFUSED if prediction.flags else MODEL
        _draw(canvas, points, protocol, colour)
        if not label and len(points) <= MAX_NAMED_LANDMARKS:
            _name(canvas, points, protocol, colour)
    _caption(canvas, prediction, protocol)
    return _jpeg(canvas)


def compared(pixels: Pixels | None, drawings: list[Drawing], protocol: Protocol) -> bytes:
    """A JPEG of the part of a film that holds the drawings, each in its own of EACH."""
    every = np.array(
        [
            p
            for one in drawings
            for part in (one.points.values(), *one.regions.values())
            for p in part
        ]
    )
    low, high = every.min(axis=0), every.max(axis=0)
    zoom = 0.7 * CLOSE_SIDE / (high - low).max()
    view = spaces.affine(np.eye(2) * zoom, (low + high) / 2, spaces.centre((CLOSE_SIDE,) * 2))
    grey = Film(np.zeros((1, 1), np.uint8) if pixels is None else pixels).view(view, CLOSE_SIDE)
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    for drawn, colour in zip(drawings, cycle(EACH)):
        _outline(canvas, drawn, view, colour)
        if drawn.points:
            _draw(canvas, spaces.apply(view, in_order(drawn.points, protocol)), protocol, colour)
    return _jpeg(canvas)


def _canvas(pixels: Pixels) -> tuple[Pixels, Floats]:
    height, width = (max(1, round(side * SIDE / max(pixels.shape))) for side in pixels.shape)
    method = cv2.INTER_AREA if max(pixels.shape) > SIDE else cv2.INTER_CUBIC
    grey = cv2.resize(stretch(pixels), (width, height), interpolation=method)
    canvas = cv2.cvtColor(np.pad(grey, ((0, BAR), (0, 0))), cv2.COLOR_GRAY2RGB)
    return canvas, spaces.resizing(pixels.shape, grey.shape)


def _jpeg(canvas: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(canvas).save(file, "JPEG", quality=88, comment=OVERLAY_COMMENT)
    return file.getvalue()


def _outline(canvas: Pixels, drawn: Drawing, to_canvas: Floats, colour: tuple[int, ...]) -> None:
    for outline in as_arrays(drawn.regions).values():
        fine = np.round(spaces.apply(to_canvas, outline) * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(canvas, [fine], True, colour, 1, cv2.LINE_AA, SUBPIXEL_BITS)


def _draw(canvas: Pixels, points: Points, protocol: Protocol, colour: tuple[int, ...]) -> None:
    fine = np.round(points * 2**SUBPIXEL_BITS).astype(int).tolist()
    for start, end in map(protocol.ends, protocol.lines):
        cv2.line(canvas, fine[start], fine[end], colour, 2, cv2.LINE_AA, SUBPIXEL_BITS)
    for point in fine:
        cv2.circle(canvas, point, 4 << SUBPIXEL_BITS, colour, -1, cv2.LINE_AA, SUBPIXEL_BITS)


def _name(canvas: Pixels, points: Points, protocol: Protocol, colour: tuple[int, ...]) -> None:
    for name, (x, y) in zip(protocol.landmarks, points.astype(int).tolist(), strict=True):
        for shade, shadow in (((0, 0, 0), 1), (colour, 0)):
            place = x + 8 + shadow, y - 8 + shadow
            cv2.putText(canvas, name, place, FONT, 0.5, shade, 1, cv2.LINE_AA)


def _caption(canvas: Pixels, prediction: Prediction, protocol: Protocol) -> None:
    found = [
        (name, value) for name, value in prediction.indices.items() if name in protocol.indices
    ]
    values = [f"{name} {protocol.text(value, name)}" for name, value in found]
    parts = ["SYNTHETIC"] * prediction.synthetic
    parts += values or [f"not measured: {', '.join(prediction.flags or prediction.region_flags)}"]
    text = "  |  ".join([*parts, "research use only"])
    scale = min(0.6, (canvas.shape[1] - 16) / cv2.getTextSize(text, FONT, 1, 1)[0][0])
    if scale > 0:
        cv2.putText(canvas, text, (8, len(canvas) - 11), FONT, scale, (255,) * 3, 1, cv2.LINE_AA)
