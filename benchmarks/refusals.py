"""What the pre-labeller made from three real dogs says of other dogs, and of what is no dog."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import data_folder, predict, timed
from PIL import Image


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("more", type=Path, nargs="*", help="other films to show it")
    parser.add_argument("--model", help="a model folder to use instead")
    options, data = parser.parse_args(), data_folder()
    with tempfile.TemporaryDirectory() as name:
        study, junk = Path(name) / "study", Path(name) / "blank and noise"
        timed("corvet", "init", study)
        if not options.model:
            timed("corvet", "-C", study, "add", data / "dogheart", "--split", "train")
            timed("dvc", "repro", "prelabel", cwd=study)
        junk.mkdir()
        for n, shape in enumerate([(64, 64), (600, 800), (2000, 1500)]):
            Image.fromarray(np.full(shape, 100 * n, np.uint8)).save(junk / f"blank{n}.png")
            noise = np.random.default_rng(n).integers(0, 256, shape, np.uint8)
            Image.fromarray(noise).save(junk / f"noise{n}.png")
        model = options.model or "prelabel"
        for dogs in (data / "dogheart" / "Images", data / "dogs", *options.more):
            for answer in predict(study, dogs, model)[1]:
                print(f"{Path(answer['file']).name}: {answer['indices'] or answer['flags']}")
        for others in (
            data / "chest" / "test" / "images",
            data / "ceph" / "test1" / "images",
            junk,
        ):
            answers = predict(study, others, model)[1]
            measured = sum(bool(answer["indices"]) for answer in answers)
            title = others.name if others == junk else others.parts[-3]
            print(f"{title}: {measured} of {len(answers)} given a number")


if __name__ == "__main__":
    main()
