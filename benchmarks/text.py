"""Burnt-in text: how much planted text is made illegible, what else is blanked, and how fast.

It needs Debian's fonts-noto-core and fonts-noto-cjk.
"""

import argparse
import io
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from common import data_folder
from PIL import Image, ImageDraw, ImageFont

from corvet.io.images.burnt_text import blanked
from corvet.io.images.decode import decode
from corvet.io.images.film import stretch
from corvet.io.images.storage import store_image

FONTS = Path("/usr/share/fonts")
WESTERN = "NotoSans-Regular.ttf", "NotoSans-Bold.ttf", "NotoSerif-Regular.ttf"
EASTERN = "NotoSansCJK-Regular.ttc", "NotoSansCJK-Bold.ttc", "NotoSerifCJK-Regular.ttc"
ARABIC = "NotoSansArabic-Regular.ttf", "NotoSansArabic-Bold.ttf", "NotoNaskhArabic-Regular.ttf"
SCRIPTS = {
    "Latin": (WESTERN, "Rex Smithson|BELLA|Northside Vets|Dr K Olsen|Max|Lilli Hill, 7 y, F"),
    "Korean": (EASTERN, "김민준|초코|서울동물병원|이서연 보리|박지호 (말티즈)"),
    "Cyrillic": (WESTERN, "Иванов Шарик|Мухтар|Ветклиника Друг|Петрова Л. Д.|ЖУЧКА"),
    "Arabic": (ARABIC, "محمد علي|عيادة النور البيطرية|فاطمة|ليلى حسن|سمير"),
    "Chinese or Japanese": (EASTERN, "王小明|北京宠物医院|山田 ポチ|さくら動物病院|旺财"),
    "ids": (WESTERN, "1111|1001|ID 4711-08|12.03.2024|10:41:17|0000|77"),
}
FILMS, LINES = 100, 5
FAINTEST = 30  # grey levels of 255, by which most of a line's strokes differ from the film
OTHERS = "dicom/*.dcm", "dogs/*.png", "dogheart/Images/*", "figures/images/*", "c[eh]*/*/images/*"


@dataclass
class Line:
    script: str
    share: float  # the font's size over the film's height
    grey: int
    angle: float
    window: tuple[slice, slice]
    ink: np.ndarray  # its opacity in that window


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", type=Path, help="a folder for pictures of what is blanked")
    parser.add_argument("--seed", type=int, default=2029)
    parser.add_argument("--faintest", type=int, default=FAINTEST)
    arguments = parser.parse_args()
    if not any(FONTS.rglob(EASTERN[0])) or not any(FONTS.rglob(ARABIC[0])):
        sys.exit("Install fonts-noto-core and fonts-noto-cjk.")
    cv2.setNumThreads(1)
    arguments.sheets.mkdir(parents=True, exist_ok=True)
    dogs = sorted((data_folder() / "canine" / "images").iterdir())
    planted_lines(dogs, arguments.seed, arguments.faintest, arguments.sheets)
    plain_films(dogs, arguments.sheets)
    speed(dogs[::7])


def planted_lines(dogs: list[Path], seed: int, faintest: int, sheets: Path) -> None:
    rows, tiles, missed = [], [], []
    for number in range(FILMS):
        path = dogs[number % len(dogs)]
        film, lines = planted(path, np.random.default_rng([seed, number]), faintest)
        clean, _ = blanked(film)
        for line in lines:
            before, after = (in_8_bits(pixels[line.window]) for pixels in (film, clean))
            gone = not is_legible(line.ink, before, after)
            rows.append({"script": line.script, "film": path.stem, "illegible": gone})
            (tiles if gone else missed).append(np.vstack([tile(before), tile(after)]))
            if not gone:
                print(f"left on {path.stem}: {line.script}, {line.share:.1%}, grey {line.grey}")
    table = pd.DataFrame(rows)
    print(table.groupby("script").illegible.agg(["sum", "count"]))
    print(f"{table.illegible.sum()} of {len(table)} lines are illegible")
    write_sheet(sheets / "planted.png", missed + tiles)


def planted(
    path: Path, random: np.random.Generator, faintest: int
) -> tuple[np.ndarray, list[Line]]:
    """Half of the films are enlarged. Half are then saved as JPEG, and a quarter have 12 bits."""
    film = decode(path).pixels
    if random.random() < 0.5:
        scale = random.choice([2000, 2400, 2750]) / max(film.shape)
        film = cv2.resize(film, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    film, taken, lines = film.astype(np.float32), np.zeros(film.shape, bool), []
    for _ in range(LINES):
        lines.append(line := draw_line(film, taken, random, faintest))
        film[line.window] += line.ink * (line.grey - film[line.window])
        taken[line.window] = True
    kind = random.random()
    if kind < 0.25:
        return np.rint(film * 16).astype(np.uint16), lines
    film = np.rint(film).astype(np.uint8)
    if kind < 0.75:
        quality = cv2.IMWRITE_JPEG_QUALITY, int(random.integers(60, 96))
        film = cv2.imdecode(cv2.imencode(".jpg", film, quality)[1], cv2.IMREAD_GRAYSCALE)
    return film, lines


def draw_line(
    film: np.ndarray, taken: np.ndarray, random: np.random.Generator, faintest: int
) -> Line:
    """Two lines in five touch an edge. The rest lie anywhere, over anatomy too."""
    script = str(random.choice(list(SCRIPTS)))
    fonts, words = SCRIPTS[script]
    share = np.exp(random.uniform(np.log(0.005), np.log(0.03)))
    font = ImageFont.truetype(next(FONTS.rglob(random.choice(fonts))), share * len(film))
    angle = random.choice(
        [0, 90, 180, 270, random.uniform(0, 360)], p=[0.5, 0.15, 0.05, 0.15, 0.15]
    )
    ink = lettering(random.choice(words.split("|")), font, angle)
    grey = int(random.choice([255, 220, 160, 80, 30, 0], p=[0.35, 0.1, 0.1, 0.1, 0.1, 0.25]))
    at_edge = random.random() < 0.4
    room = np.subtract(film.shape, ink.shape)
    for attempt in range(1, 10_000):
        if attempt % 200 == 0:  # There may be no place at an edge where this grey shows.
            grey = int(random.choice([0, 255]))
        corner = random.integers(0, room + 1)
        if at_edge:
            axis = random.integers(2)
            corner[axis] = random.choice([0, room[axis]])
        window = tuple(slice(at, at + size) for at, size in zip(corner, ink.shape, strict=True))
        low, high = np.percentile((ink * (grey - film[window]))[ink > ink.max() / 2], [25, 75])
        if not taken[window].any() and max(low, -high) >= faintest:
            return Line(script, share, grey, angle, window, ink)
    raise ValueError("The film has no room for the line.")


def lettering(text: str, font: ImageFont.FreeTypeFont, angle: float) -> np.ndarray:
    left, top, right, bottom = font.getbbox(text)
    page = Image.new("L", (int(right - left) + 4, int(bottom - top) + 4))
    ImageDraw.Draw(page).text((2 - left, 2 - top), text, 255, font)
    page = page.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    return np.pad(np.asarray(page.crop(page.getbbox())), 1) / 255


def is_legible(ink: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    """A line is legible if any piece of about a letter keeps a quarter of its strokes' contrast.

    This knows only where the ink was put, and nothing of how text is searched for.
    """
    strokes = ink > ink.max() / 2
    around = (cv2.dilate(strokes.astype(np.uint8), np.ones((5, 5))) > 0) & (ink < 0.1)
    for piece in pieces(strokes):
        if (strokes & piece).sum() < 4 or (around & piece).sum() < 4:
            continue
        was, remains = (
            pixels[strokes & piece].mean() - pixels[around & piece].mean()
            for pixels in (before, after)
        )
        # Where the film is as light or dark as the ink, there was nothing to read.
        if abs(was) > 10 and remains / was > 0.25:
            return True
    return False


def pieces(strokes: np.ndarray) -> Iterator[np.ndarray]:
    _, (across, down), angle = cv2.minAreaRect(cv2.findNonZero(strokes.astype(np.uint8)))
    turn = np.radians(angle if across > down else angle + 90)
    y, x = np.indices(strokes.shape)
    along = x * np.cos(turn) + y * np.sin(turn)
    number = (along - along[strokes].min()) // max(min(across, down), 4)
    return (number == each for each in np.unique(number[strokes]))


def plain_films(dogs: list[Path], sheets: Path) -> None:
    names = "outlines.csv", "points.csv", "more_points.csv"
    marks = pd.concat(pd.read_csv(data_folder() / "canine" / name) for name in names)
    groups = {"canine": dogs} | {name: sorted(data_folder().glob(name)) for name in OTHERS}
    tiles, harmed = [], 0
    for name, paths in groups.items():
        touched = 0
        for path in paths:
            pixels = decode(path).pixels
            changed = blanked(pixels)[0] != pixels
            touched += changed.any()
            tiles += cuttings(pixels, changed)
            if name == "canine":
                harmed += changed[heart_and_spine(marks[marks.image == path.name], changed)].any()
        print(f"{name}: something is blanked on {touched} of {len(paths)} plain films")
    print(f"The heart or spine is touched on {harmed} of {len(dogs)} dogs")
    write_sheet(sheets / "plain.png", tiles)


def heart_and_spine(marks: pd.DataFrame, film: np.ndarray) -> np.ndarray:
    """The hull of every mark, widened by a vertebra's height. A film without marks is all heart."""
    if marks.empty:
        return np.ones(film.shape, bool)
    hull = cv2.convexHull(marks[["x", "y"]].to_numpy(np.int32))
    region = cv2.fillConvexPoly(np.zeros(film.shape, np.uint8), hull, 1)
    return cv2.polylines(region, [hull], True, 1, len(film) // 8) > 0


def cuttings(pixels: np.ndarray, changed: np.ndarray) -> list[np.ndarray]:
    joined = cv2.dilate(changed.astype(np.uint8), np.ones((15, 15)))
    contours, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = map(cv2.boundingRect, contours)
    return [tile(stretch(pixels)[y : y + h, x : x + w]) for x, y, w, h in boxes]


def speed(dogs: list[Path]) -> None:
    """CPU time to decode, blank and store PNGs of 2,750 pixels, with a viewer's text and none."""
    font = ImageFont.truetype(next(FONTS.rglob(WESTERN[0])), 22)
    for words in ([], SCRIPTS["Latin"][1].split("|")):
        ours = plain = 0.0
        with tempfile.TemporaryDirectory() as folder:
            for dog in dogs:
                film = Image.open(dog)
                film = film.resize(tuple(side * 2750 // max(film.size) for side in film.size))
                ImageDraw.Draw(film).text((4, 4), "\n".join(words), 255, font)
                film.save(path := Path(folder, f"{dog.stem}.png"), compress_level=1)
                start = time.process_time()
                store_image(path, decode(path), Path(folder))
                middle = time.process_time()
                Image.open(path).save(io.BytesIO(), "PNG")
                ours, plain = ours + middle - start, plain + time.process_time() - middle
        each = 1000 * ours / len(dogs)
        print(f"With {len(words)} lines: {each:.0f} ms a film, {ours / plain:.2f} times Pillow")


def in_8_bits(pixels: np.ndarray) -> np.ndarray:
    return pixels if pixels.dtype == np.uint8 else (pixels // 16).astype(np.uint8)


def tile(pixels: np.ndarray) -> np.ndarray:
    lying = np.rot90(pixels) if len(pixels) > pixels.shape[1] else pixels
    return np.pad(cv2.resize(lying, (118, 34), interpolation=cv2.INTER_AREA), 1)


def write_sheet(path: Path, tiles: list[np.ndarray]) -> None:
    if tiles:
        tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % 16)
        rows = [np.hstack(tiles[start : start + 16]) for start in range(0, len(tiles), 16)]
        cv2.imwrite(path, np.vstack(rows))


if __name__ == "__main__":
    main()
