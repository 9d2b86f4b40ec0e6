"""Judge what the text detector has boxed. Each crop lies flat, and its strokes are light."""

import cv2
import numpy as np

from corvet.io.images.strokes import FEWEST_CORNERS, background, sides, steps
from corvet.io.images.text_networks import readings
from corvet.util.arrays import Pixels

CRISP = 0.17  # the share of its step that a slight blur takes from a stroke that a program drew
BOLD = 100  # a step in grey levels that no bone makes from one pixel to the next
MANY_CORNERS = 22
TALLEST = 130  # pixels. A taller line is left to the search on the shrunken film.
FEWEST_TICKS = 7
WIDEST_LETTER = 2.2  # times its other side
SIDES = "L", "R"
SQUARE = "口"  # how the recogniser reads the handle that a viewer draws on a line


def is_lettering(crop: Pixels, mask: Pixels, corners: int, *, is_shrunk: bool) -> bool:
    """Tell letters from bone, teeth, a microchip or a ruler, by their strokes and corners."""
    height, width = crop.shape
    relief = cv2.subtract(crop, background(crop, max(5, height // 3) | 1))
    strokes, ink = mask > 0, relief > np.percentile(relief, 98) / 2
    if height > TALLEST or not corners or strokes.sum() < 0.6 * width or not ink.any():
        return False
    step = max(np.percentile(steps(crop)[strokes], 90), 1)
    peaks = cv2.subtract(crop, cv2.GaussianBlur(crop, (3, 3), 0))
    crispness = np.percentile(peaks[strokes], 90) / step
    if (is_shrunk or (step < BOLD and crispness < 0.24)) and _is_ruler(relief):
        return False

    beside = cv2.dilate(mask, np.ones((5, 5), np.uint8)) > 0
    sharp_share = beside[ink].mean()
    texture = relief[~beside].sum() / max(np.sum(~beside), 1) / step
    corner_share = corners / strokes.sum()
    # How many strokes a walk along the line crosses. A speck or a microchip has few.
    crossings = np.percentile(np.sum(np.diff(ink.astype(int), prepend=0) > 0, axis=1), 80)

    if is_shrunk or crispness < CRISP:
        # Bone is blurred too, so blurred letters must be plain in every way.
        is_plain = sharp_share > 0.85 and texture < 0.12 and crossings >= max(3, width / height)
        return bool(is_plain and corners >= MANY_CORNERS / 2 and (is_shrunk or corner_share > 0.12))
    has_enough = corners >= MANY_CORNERS or step >= BOLD or crispness > 0.28
    is_speck = crossings < 2 and (corners < MANY_CORNERS or width < 1.6 * height)
    # A filling or a bracket is a soft blob or two, and a word has more strokes than that.
    is_blob = crossings <= 3 and step < BOLD and crispness < 0.24
    if has_enough and not (is_speck or is_blob):
        if sharp_share > 0.7 and texture < 0.2:
            return True
        # Over busy anatomy or the film's border, only the corners tell.
        if (corner_share > 0.25 and sharp_share > 0.35) or (
            corner_share > 0.15 and sharp_share > 0.8
        ):
            return True
    # Reading can only add to what is blanked. It settles what is tiny or faint.
    return bool(corners >= FEWEST_CORNERS and sharp_share > 0.5 and _is_readable(crop))


def is_single_mark(crop: Pixels, mask: Pixels) -> bool:
    """Tell a side marker or a viewer's handle from a short word. What is in doubt is a word."""
    short, long = sides(cv2.findNonZero(mask))
    if long > WIDEST_LETTER * short:
        return False
    mark = word = 0.5
    for text, score in readings(crop):
        if _is_word(text):
            word = max(word, score)
        elif text in SIDES or score > _sure_of(text):
            mark = max(mark, score)
        if max(mark, word) > 0.97:
            break
    if mark == word and long < 1.3 * short:
        # A marker may lie in a ring or on a plate.
        top, left = np.floor_divide(crop.shape, 5)
        inner = readings(crop[top : len(crop) - top, left : crop.shape[1] - left])
        return any(text in SIDES and score > 0.95 for text, score in inner)
    return mark > word


def is_plain_to_read(crop: Pixels) -> bool:
    """Tell whether a line with no sharp strokes is text. Ribs and rulers read as 111 or mmm."""
    return any(
        score > 0.8 and len(set(filter(str.isalnum, text.lower())) - set("1ilmw")) > 1
        for text, score in readings(crop)
    )


def _is_readable(crop: Pixels) -> bool:
    return any(_is_word(text) and score > 0.8 for text, score in readings(crop))


def _is_word(text: str) -> bool:
    return sum(map(str.isalnum, text)) > 1


def _sure_of(character: str) -> float:
    """Give the score that a lone character needs. A word on its side often reads as E."""
    if character == SQUARE:
        return 0.9
    return 0.98 if character.isalpha() and character.isupper() else 1


def _is_ruler(relief: Pixels) -> bool:
    """Tell whether the strokes repeat at one short spacing, by their autocorrelation."""
    profile = np.diff(relief.mean(axis=0))
    likeness = np.correlate(profile, profile, "full")[len(profile) - 1 :]
    return bool(likeness[3 : len(profile) // FEWEST_TICKS + 1].max(initial=0) > 0.55 * likeness[0])
