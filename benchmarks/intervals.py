"""How often the 90% interval holds the readers' VHS on synthetic dogs, with 200 to fit it."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from common import predict, timed
from ruamel.yaml import YAML

from corvet.io.protocols.load import load_protocol
from corvet.io.tables import write_table
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.readers import READERS

VHS = load_protocol("vhs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, help="train each network for this many steps only")
    parser.add_argument("--keep", type=Path, help="make the study here, and keep it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        timed("corvet", "init", study := options.keep or scratch / "study")
        if options.steps:
            params = (yaml := YAML()).load(study / "params.yaml")
            params["train"].update(epochs=0, min_steps=options.steps, zoom=1)
            yaml.dump(params, study / "params.yaml")
        for seed, (split, count) in enumerate({"train": 150, "val": 200}.items(), 1):
            read_cohort(folder := scratch / split, count, seed)
            timed(
                "corvet",
                "-C",
                study,
                "add",
                folder / "images",
                folder / "reads.csv",
                "--split",
                split,
            )
        print(f"run: {timed('dvc', 'repro', cwd=study)[0]:.0f} s")
        readers = read_cohort(scratch / "test", 400, seed=3)
        answers = predict(study, scratch / "test" / "images", "candidate")[1]
    rows = [
        (readers[Path(one["file"]).name], one["indices"]["vhs"], *one["intervals"]["vhs"])
        for one in answers
        if one["indices"]
    ]
    wanted, found, low, high = np.transpose(rows)
    print(f"{len(rows)} of {len(answers)} measured; VHS off by {np.abs(found - wanted).mean():.3f}")
    held = np.mean((low <= wanted) & (wanted <= high))
    print(f"the interval, ±{(high - low).mean() / 2:.2f}, holds the readers' VHS on {held:.1%}")


def read_cohort(folder: Path, count: int, seed: int) -> dict[str, float]:
    """Draw dogs, have each read by both readers, and give the VHS of their mean points."""
    rows, values = [], {}
    for n, (name, truth) in enumerate(write_cohort(folder, count=count, seed=seed).items()):
        reads = [reader.read(truth, seed=1000 * seed + n) for reader in READERS]
        values[name] = VHS.measure(np.mean(reads, axis=0))["vhs"]
        for reader, points in zip(READERS, reads, strict=True):
            named = zip(VHS.landmarks, points, strict=True)
            rows += [(name, reader.name, landmark, *point) for landmark, point in named]
    write_table(folder / "reads.csv", ("image", "reader", "landmark", "x", "y"), rows)
    return values


if __name__ == "__main__":
    main()
