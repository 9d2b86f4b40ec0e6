"""Blank text that is burnt into a film. RapidOCR finds it, and reads it to tell it from teeth."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from corvet.io.images import spaces
from corvet.io.images.film import stretch
from corvet.util.arrays import Floats, Pixels

SEARCHED = 1152  # pixels on the longer side
MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
FEWEST_LETTERS = 2  # a single letter is the side marker, which is kept
LEGIBLE = 0.7  # the recogniser's score above which a box holds text
# A long box that the detector is sure of may be handwriting or another script, so it needs less.
HALF_LEGIBLE = 0.5
SURE = 0.9
LONG = 3  # line heights
MARGIN = 0.15  # of a line's height
LINE_HEIGHT = 48


def blanked(pixels: Pixels) -> tuple[Pixels, int]:
    """Fill each line of text with the grey around it. Return the film and the number of lines."""
    lines = list(text_lines(pixels))
    clean = pixels.copy() if lines else pixels
    for corners in lines:
        middle, size, angle = cv2.minAreaRect(corners.astype(np.float32))
        wider = np.add(size, 2 * MARGIN * min(size) + 2)
        box = np.rint(cv2.boxPoints((middle, tuple(wider), angle))).astype(np.int32)
        x, y = box.clip(0, np.array(pixels.shape[::-1]) - 1).T
        cv2.fillConvexPoly(clean, box, (float(np.median(pixels[y, x])),))
    return clean, len(lines)


def text_lines(pixels: Pixels) -> Iterator[Floats]:
    """Yield the four corners of each line of text."""
    # Text may be the only pixels that are blacker or whiter than the film.
    grey = stretch(pixels, room=0.15)
    scale = min(1, SEARCHED / max(pixels.shape))
    height, width = (max(32, round(side * scale / 32) * 32) for side in grey.shape)
    detected = _engine("Det")(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA))
    if not len(detected):
        return
    to_film = spaces.resizing((height, width), grey.shape)
    for box, score in zip(detected.boxes, detected.scores, strict=True):
        corners = spaces.apply(to_film, box)
        line = _line(grey, corners)
        likely = score > SURE and line.shape[1] > LONG * LINE_HEIGHT
        if _is_legible(line, HALF_LEGIBLE if likely else LEGIBLE):
            yield corners


def _line(grey: Pixels, corners: Floats) -> Pixels:
    """Crop a line of text and rotate it to horizontal."""
    across, down = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
    if down > 1.5 * across:
        corners = np.roll(corners, 1, axis=0)
        across, down = down, across
    width = int(np.clip(LINE_HEIGHT * across / down, 8, 40 * LINE_HEIGHT))
    flat = np.array([[0, 0], [width, 0], [width, LINE_HEIGHT]], np.float32)
    matrix = cv2.getAffineTransform(corners[:3].astype(np.float32), flat)
    return cv2.warpAffine(grey, matrix, (width, LINE_HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def _is_legible(line: Pixels, min_score: float) -> bool:
    """Try to read a line four ways, since a film may be turned or mirrored after it is marked."""
    for flipped in (line, line[::-1, ::-1], line[:, ::-1], line[::-1]):
        recognised = _engine("Rec")(np.ascontiguousarray(flipped))
        if not len(recognised):
            continue
        for text, score in zip(recognised.txts, recognised.scores, strict=True):
            letters = list(filter(str.isalnum, text.lower()))
            is_ruler = 2 * sum(letter in "mw" for letter in letters) > len(letters)
            if score > min_score and len(set(letters)) >= FEWEST_LETTERS and not is_ruler:
                return True
    return False


@cache
def _engine(step: str) -> Any:
    from rapidocr import RapidOCR

    settings = {f"Global.use_{name.lower()}": name == step for name in ("Det", "Cls", "Rec")}
    return RapidOCR(
        params={
            **settings,
            # Without a path, RapidOCR would download a model that it cannot find.
            f"{step}.model_path": str(files("rapidocr") / "models" / MODELS[step]),
            "Det.limit_type": "max",
            "Det.limit_side_len": SEARCHED,
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )
