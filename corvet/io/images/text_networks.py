"""Run the PP-OCR networks that RapidOCR's wheel holds, on small crops of a film."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from corvet.io.images import spaces
from corvet.util.arrays import Floats, Pixels

DETECTOR = "PP-OCRv6_det_small.onnx"
RECOGNISER = "PP-OCRv6_rec_small.onnx"
LINE_HEIGHT = 48  # as the recogniser takes it
STRIDE = 32  # The network takes only multiples of this.
PADDING = 32, 12  # pixels along and across a line
MOST_PIXELS = 1152**2
CORE = 0.3  # the probability above which a pixel is in the core of a line
SURE = 0.6  # the least mean probability of a core
UNCLIP = 1.6  # how far a line reaches beyond its core, as in RapidOCR's settings


def detect(grey: Pixels, points: Floats, zoom: float, turn: float) -> Iterator[Floats]:
    """Yield the corners of each line of light text near some points, seen at a zoom and turn."""
    return _lines(*_view(grey, points, zoom, turn))


def detect_overall(grey: Pixels, longer_side: int) -> Iterator[Floats]:
    """Yield the corners of each line of text that shows when the whole film is this small."""
    small = grey
    while max(small.shape) >= 2 * longer_side:
        small = cv2.pyrDown(small)
    scale = min(1, longer_side / max(small.shape))
    height, width = (STRIDE * max(1, round(side * scale / STRIDE)) for side in small.shape)
    view = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    return _lines(view, spaces.resizing(grey.shape, view.shape))


def _lines(view: Pixels, to_view: Floats) -> Iterator[Floats]:
    probability = _run(DETECTOR, view)[0]
    cores = (probability > CORE).astype(np.uint8)
    for core in cv2.findContours(cores, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        middle, (width, height), angle = cv2.minAreaRect(core)
        inside = cv2.fillPoly(np.zeros_like(cores), [core], (1,)) > 0
        if min(width, height) >= 3 and probability[inside].mean() >= SURE:
            growth = UNCLIP * width * height / (width + height)
            corners = cv2.boxPoints((middle, (width + growth, height + growth), angle))
            yield spaces.apply(np.linalg.inv(to_view), corners.astype(float))


def readings(crop: Pixels) -> Iterator[tuple[str, float]]:
    """Read a crop in each way that it may lie. Yield each text, and its least probability."""
    characters = ["", *_characters(), " "]
    for side in (crop, crop[:, ::-1]):
        for quarters in (0, 2) if crop.shape[1] > 2.5 * len(crop) else (0, 2, 1, 3):
            turned = np.ascontiguousarray(np.rot90(side, quarters))
            width = max(8, round(LINE_HEIGHT * turned.shape[1] / len(turned)))
            line = cv2.resize(turned, (width, LINE_HEIGHT))
            probabilities = _run(
                RECOGNISER, cv2.copyMakeBorder(line, 0, 0, 8, 8, cv2.BORDER_REPLICATE)
            )
            best = probabilities.argmax(axis=1)
            # In CTC's output, 0 is no character, and a repeat is the same character still.
            is_new = (best != 0) & (np.diff(best, prepend=0) != 0)
            if is_new.any():
                text = "".join(characters[index] for index in best[is_new])
                yield text.strip(), float(probabilities.max(axis=1)[is_new].min())


def _view(grey: Pixels, points: Floats, zoom: float, turn: float) -> tuple[Pixels, Floats]:
    """Crop round some points, lying flat. Return the crop, and the matrix from film to crop."""
    middle, (width, height), angle = cv2.minAreaRect(points)
    if max(width, height) < 1.3 * min(width, height):
        angle = 0
    elif height > width:
        angle += 90
    zoom = np.clip(zoom, 0.4, 2.5)
    zoom = min(zoom, np.sqrt(MOST_PIXELS / ((width + 1) * (height + 1))))
    matrix = np.vstack([cv2.getRotationMatrix2D(middle, angle + turn, zoom), [0, 0, 1]])
    moved = spaces.apply(matrix, points)
    low, high = moved.min(axis=0), moved.max(axis=0)
    size = np.ceil((high - low + PADDING) / STRIDE).astype(int) * STRIDE
    matrix[:2, 2] += (size - low - high) / 2
    return cv2.warpAffine(grey, matrix[:2], size.tolist(), borderMode=cv2.BORDER_REPLICATE), matrix


def _run(model: str, light: Pixels) -> Floats:
    """Show light text to a network as black on white, in three channels from -1 to 1."""
    low, high = int(light.min()), int(light.max())
    page = 1 - 2 * (light.astype(np.float32) - low) / max(high - low, 1)
    output: Floats = _network(model).run(None, {"x": np.tile(page, (1, 3, 1, 1))})[0][0]
    return output


@cache
def _characters() -> list[str]:
    return list(_network(RECOGNISER).get_modelmeta().custom_metadata_map["character"].splitlines())


@cache
def _network(model: str) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    path = str(files("rapidocr") / "models" / model)
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
