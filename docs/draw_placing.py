"""Draw the pictures of placing.md on a synthetic dog: `python docs/draw_placing.py`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from corvet.io.images.outlines import of_mask
from corvet.io.protocols.load import load_protocol
from corvet.synthetic.dog import draw_dog

DOG = draw_dog(3)
YELLOW, BLUE, GREEN, RED = "#ffe14d", "#5fd7ff", "#8dff8a", "#ff6b5e"
# Where this dog's caudal vena cava meets its heart. `DOG.left_atrium` lies higher on the border.
LEFT_ATRIUM = np.array([555.0, 405.0])


def show_film(axes, left=20, right=830, top=70, bottom=710):
    axes.imshow(DOG.pixels, cmap="gray", vmin=0, vmax=290)
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return axes


def write(axes, text, point, offset, colour, leader=True):
    """Set a label `offset` pixels from `point`, with a line that stops short of the point."""
    box = {"facecolor": "black", "alpha": 0.75, "linewidth": 0, "pad": 2}
    line = {"arrowstyle": "-", "color": colour, "shrinkB": 7} if leader else None
    style = {"color": colour, "size": 12, "ha": "center", "va": "center", "bbox": box}
    axes.annotate(text, point, np.add(point, offset), arrowprops=line, **style)


def join(axes, ends, colour, style="-"):
    axes.plot(*np.transpose(ends), style, color=colour, marker="o", markersize=6, mec="black")


def save(figure, name):
    figure.savefig(Path(__file__).with_name(name), dpi=100, pil_kwargs={"quality": 78})


def draw_points():
    figure = Figure((9, 7.1))
    axes = show_film(figure.add_axes((0, 0, 1, 1)))
    join(axes, [DOG.points[0], LEFT_ATRIUM], GREEN, "--")
    for ends, colour in zip(DOG.points.reshape(3, 2, 2), (YELLOW, YELLOW, BLUE), strict=True):
        join(axes, ends, colour)
    names = load_protocol("vhs").landmarks
    offsets = [(-105, 15), (75, 22), (-110, 25), (115, 50), (-65, 55), (45, 60)]
    for n, (name, offset) in enumerate(zip(names, offsets, strict=True)):
        write(axes, f"{n + 1} {name}", DOG.points[n], offset, YELLOW if n < 4 else BLUE)
    write(axes, "7 left_atrium", LEFT_ATRIUM, (85, -55), GREEN)
    for n, middle in enumerate((DOG.discs[1:] + DOG.discs[:-1]) / 2):
        write(axes, f"T{n + 4}", middle, (0, -75), BLUE, leader=False)
    axes.plot(*(DOG.discs[1:-1] + np.array([0, 7])).T, "|", color=BLUE, markersize=11, mew=2)
    write(axes, "T1", (128, 152), (0, -55), "white", leader=False)
    write(axes, "first rib", (85, 335), (55, 45), "white")
    save(figure, "placing-points.jpg")


def draw_outlines():
    figure = Figure((7, 7))
    axes = show_film(figure.add_axes((0, 0, 1, 1)), 130, 730, 90, 690)
    for name, colour, offset in (("heart", YELLOW, (0, 0)), ("t4", BLUE, (0, 60))):
        (outline,) = of_mask(DOG.masks[name])
        axes.fill(*outline.T, fill=False, edgecolor=colour, linewidth=2)
        write(axes, name, outline.mean(axis=0), offset, colour, leader=False)
    save(figure, "placing-outlines.jpg")


def draw_mistakes():
    five, seven, slanted = (DOG.points.copy() for _ in range(3))
    five[5] = DOG.discs[5]
    seven[5] = 2 * DOG.discs[6] - DOG.discs[5]
    (heart,) = of_mask(DOG.masks["heart"])
    slanted[2:4] = [heart[(heart @ way).argmax()] for way in ((-1, -0.3), (1, 0.3))]
    cases = {
        "Correct": (DOG.points, None),
        "Five vertebrae": (five, 2),
        "Seven vertebrae": (seven, 2),
        "Short axis not square": (slanted, 1),
    }
    figure = Figure((9, 9), facecolor="black")
    grid = figure.subplots(2, 2, gridspec_kw={"wspace": 0.01, "hspace": 0.01})
    figure.subplots_adjust(0, 0, 1, 1)
    for axes, (title, (points, wrong)) in zip(grid.flat, cases.items(), strict=True):
        show_film(axes, 200, 820, 60, 680)
        for n, ends in enumerate(points.reshape(3, 2, 2)):
            join(axes, ends, RED if n == wrong else (YELLOW, YELLOW, BLUE)[n])
        vhs = load_protocol("vhs").measure(points)["vhs"]
        write(axes, f"{title}: VHS {vhs:.1f}", (510, 88), (0, 0), "white", leader=False)
    save(figure, "placing-mistakes.jpg")


if __name__ == "__main__":
    draw_points()
    draw_outlines()
    draw_mistakes()
