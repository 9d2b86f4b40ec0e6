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
FEWEST_LETTERS = 2  # one is the side marker
LEGIBLE = 0.7
# A box this sure and this long may be in a script or a hand that is hard to read.
SURE, LONG, HALF_LEGIBLE = 0.9, 3, 0.5
MARGIN = 0.15  # of a line's height
LINE_HEIGHT = 48


def blanked(pixels: Pixels) -> tuple[Pixels, int]:
    """The film with each line of text filled with the grey round it, and the number of lines."""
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
    """The four corners of each."""
    # Text may be the only pixels that are blacker or whiter than the film.
    grey, scale = stretch(pixels, room=0.15), min(1, SEARCHED / max(pixels.shape))
    height, width = (max(32, round(side * scale / 32) * 32) for side in grey.shape)
    found = _engine("Det")(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA))
    back = spaces.resizing((height, width), grey.shape)
    for box, score in zip(found.boxes, found.scores, strict=True) if len(found) else ():
        line = _line(grey, corners := spaces.apply(back, box))
        likely = score > SURE and line.shape[1] > LONG * LINE_HEIGHT
        if _reads(line, HALF_LEGIBLE if likely else LEGIBLE):
            yield corners


def _line(grey: Pixels, corners: Floats) -> Pixels:
    """Lying flat."""
    across, down = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)
    if down > 1.5 * across:
        corners, across, down = np.roll(corners, 1, axis=0), down, across
    width = int(np.clip(LINE_HEIGHT * across / down, 8, 40 * LINE_HEIGHT))
    flat = np.array([[0, 0], [width, 0], [width, LINE_HEIGHT]], np.float32)
    matrix = cv2.getAffineTransform(corners[:3].astype(np.float32), flat)
    return cv2.warpAffine(grey, matrix, (width, LINE_HEIGHT), borderMode=cv2.BORDER_REPLICATE)


def _reads(line: Pixels, least: float) -> bool:
    """A film may have been turned or mirrored after it was marked."""
    for way in (line, line[::-1, ::-1], line[:, ::-1], line[::-1]):
        read = _engine("Rec")(np.ascontiguousarray(way))
        for text, score in zip(read.txts, read.scores, strict=True) if len(read) else ():
            letters = list(filter(str.isalnum, text.lower()))
            ruler = 2 * sum(letter in "mw" for letter in letters) > len(letters)
            if score > least and len(set(letters)) >= FEWEST_LETTERS and not ruler:
                return True
    return False


@cache
def _engine(step: str) -> Any:
    from rapidocr import RapidOCR

    settings = {f"Global.use_{name.lower()}": name == step for name in ("Det", "Cls", "Rec")}
    return RapidOCR(
        params={
            **settings,
            # Named, since it would otherwise download a model that it missed.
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
