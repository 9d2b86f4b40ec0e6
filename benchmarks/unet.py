"""Corvet's model of regions beside Jeong & Sung's, on human chest radiographs.

Their U-Net learns and finds the heart alone. Corvet's model also does both lungs.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from chest_scores import dice, mask
from common import data_folder, predict
from stopwatch import summary, timed_training

from corvet.domain.protocol import Protocol
from corvet.io.images.outlines import of_mask, simplified
from corvet.io.protocols.load import load_protocol
from corvet.training.job import Example

CTR = load_protocol("ctr")
HEART = Protocol(
    name="heart",
    title="The heart alone",
    regions={"heart": "the cardiac silhouette"},
    measurements={"area": {"title": "Area", "kind": "area", "of": ["heart"]}},
    indices={"area": {"title": "Area", "powers": {"area": 1}, "crop": 512, "plausible": [1, 1e6]}},
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600, help="of training, for the U-Net")
    parser.add_argument("--size", type=int, default=512, help="of the U-Net that is trained")
    parser.add_argument("--batch", type=int, default=16, help="likewise")
    options, chest = parser.parse_args(), data_folder() / "chest"
    with tempfile.TemporaryDirectory() as name:

        def score(title: str, protocol: Protocol, settings: dict, limit: float) -> dict[str, list]:
            folder, examples = Path(name) / title, taught(chest / "train", protocol)
            spent = timed_training(protocol, examples, settings, folder, limit)
            seconds, _ = predict(folder, chest / "test" / "images", str(folder))
            predict(folder, chest / "test" / "images", str(folder), "--out", folder / "out")
            overlap = dice(folder / "out", chest / "test", "heart")
            print(f"{title}: {summary(spent)}, Dice {overlap:.4f}, predict {seconds:.1f} s")
            return spent

        unet = {"preset": "attention_unet", "size": options.size, "batch": options.batch}
        score(f"U-Net at {options.size} px", HEART, unet, options.seconds)
        if options.size != 512:
            score("U-Net at 512 px, for its speed", HEART, unet | {"size": 512, "batch": 2}, 0)
        ours, tenth = {"preset": "masks", "epochs": 0}, options.seconds / 10
        trial = timed_training(
            CTR, taught(chest / "train", CTR), ours | {"min_steps": 20}, Path(name)
        )
        steps = int(0.97 * tenth / np.median(trial["search"]))
        score("Corvet, a tenth of the time", CTR, ours | {"min_steps": steps}, tenth)


def taught(folder: Path, protocol: Protocol) -> list[Example]:
    def outlines(image: Path) -> tuple[np.ndarray, ...]:
        masks = (mask(folder, region, f"{image.stem}.png") for region in protocol.regions)
        return tuple(simplified(of_mask(one)[0]) for one in masks)

    images = sorted((folder / "images").iterdir())
    return [Example(image, np.empty((0, 2)), outlines(image)) for image in images]


if __name__ == "__main__":
    main()
