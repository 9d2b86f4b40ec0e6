"""How a model's VHS on unseen synthetic dogs holds up when the film is changed."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from corvet.inference.model import Model
from corvet.synthetic.dog import Dog, draw_dog
from corvet.util.parallel import in_parallel

DOGS = 60


def cut_through_heart(dog: Dog) -> np.ndarray:
    vertebra = np.linalg.norm(dog.points[5] - dog.points[4]) / 6
    return dog.pixels[: int(dog.points[1, 1] - vertebra)]


CHANGES = {
    "as drawn": lambda dog: dog.pixels,
    "mirrored": lambda dog: dog.pixels[:, ::-1],
    "turned a quarter": lambda dog: np.rot90(dog.pixels),
    "padded to twice the size": lambda dog: np.pad(
        dog.pixels, [[n // 2] * 2 for n in dog.pixels.shape]
    ),
    "rescaled by 3": lambda dog: cv2.resize(dog.pixels, None, fx=3, fy=3),
    "apex cut off": cut_through_heart,
    "apex collimated off": lambda dog: np.pad(cut_through_heart(dog), [[0, 150], [0, 0]]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model folder, such as demo/models/release")
    model = Model(parser.parse_args().model)
    dogs = [draw_dog(seed) for seed in range(DOGS)]
    truth = np.array([model.protocol.measure(dog.points)["vhs"] for dog in dogs])
    drawn = None
    for title, change in CHANGES.items():
        films = [np.ascontiguousarray(change(dog)) for dog in dogs]
        found = np.array([p.indices.get("vhs", np.nan) for p in in_parallel(model.measure, films)])
        errors = np.abs(found - truth)[~np.isnan(found)]
        off = f", off by {errors.mean():.2f} (at most {errors.max():.2f})" if len(errors) else ""
        drawn = found if drawn is None else drawn
        moved = f", moved by {np.nanmean(np.abs(found - drawn)):.3f}" if len(errors) else ""
        print(f"{title}: {len(errors)} of {DOGS} measured{off}{moved}")


if __name__ == "__main__":
    main()
