"""Region accuracy on human chest radiographs (Wingspan), at default settings."""

import argparse
import shutil
import tempfile
from pathlib import Path

import numpy as np
from chest_scores import ctr, dice
from common import data_folder, predict, timed
from sklearn.metrics import roc_auc_score

REGIONS = ("heart", "left_lung", "right_lung")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, help="score the pre-labeller on the first N labels")
    parser.add_argument("--keep", type=Path, help="make the study here, and keep it")
    options, chest = parser.parse_args(), data_folder() / "chest"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        timed("corvet", "init", study := options.keep or scratch / "study", "--protocol", "ctr")
        shutil.copytree(chest / "train", train := scratch / "train", copy_function=shutil.copyfile)
        for region in REGIONS if options.labels else ():
            (train / "masks" / region).chmod(0o700)
            for unused in sorted((train / "masks" / region).iterdir())[options.labels :]:
                unused.unlink()
        timed("corvet", "-C", study, "add", train, "--split", "train")
        print(f"run: {timed('corvet', '-C', study, 'run')[0]:.0f} s")
        model, out = "prelabel" if options.labels else "candidate", scratch / "out"
        seconds, answers = predict(study, chest / "test" / "images", model, "--out", out)
        print(f"predict: {seconds:.1f} s for {len(answers)} films")
        for region in REGIONS:
            print(f"{region}: Dice {dice(out, chest / 'test', region):.4f}")
    report([answer for answer in answers if answer["indices"]], chest / "test")


def report(answers: list[dict], test: Path) -> None:
    found = np.array([answer["indices"]["ctr"] for answer in answers])
    wanted = np.array(
        [ctr(test, Path(answer["file"]).with_suffix(".png").name) for answer in answers]
    )
    errors, auc = found - wanted, roc_auc_score(wanted > 0.5, found)
    print(f"{len(found)} given a number: CTR off by {np.abs(errors).mean():.4f}", end=", ")
    print(f"bias {errors.mean():+.4f}, AUC for CTR > 0.5 {auc:.4f}")


if __name__ == "__main__":
    main()
