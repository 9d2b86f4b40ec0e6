"""Heart and T4 on synthetic dogs that a model has not seen, and aHVI3 when the film is changed."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
from chest_scores import dice, mask
from common import predict, timed

from corvet.synthetic.cohort import write_cohort

CHANGES = {
    "rescaled by 0.6": lambda film: cv2.resize(film, None, None, 0.6, 0.6, cv2.INTER_AREA),
    "rescaled by 3": lambda film: cv2.resize(film, None, fx=3, fy=3),
    "mirrored": lambda film: film[:, ::-1],
    "turned a quarter": np.rot90,
    "apex cut off": None,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="a model folder; else one is trained by default")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        model = str(options.model.resolve()) if options.model else trained(scratch)
        study, test, out = scratch / "study", scratch / "test", scratch / "out"
        study.mkdir(exist_ok=True)
        names = list(write_cohort(test, count=100, seed=12))
        answers = predict(study, test / "images", model, "--out", out)[1]
        print(*(f"{one} Dice {dice(out, test, one):.3f}" for one in ("heart", "t4")), sep=", ")
        lengths = [t4_length(test, name) for name in names]
        errors = np.abs(values(answers, "measurements", "T") / lengths - 1)
        print(f"as drawn: {summary(errors, 'T4 length off')}")
        drawn = values(answers, "indices", "ahvi3")
        for title, change in CHANGES.items():
            (folder := scratch / title).mkdir()
            for name in names:
                film = cv2.imread(test / "images" / name, cv2.IMREAD_GRAYSCALE)
                cv2.imwrite(folder / name, change(film) if change else cut(film, test, name))
            moved = np.abs(values(predict(study, folder, model)[1], "indices", "ahvi3") / drawn - 1)
            print(f"{title}: {summary(moved, 'aHVI3 moved')}")


def trained(scratch: Path) -> str:
    write_cohort(train := scratch / "train", count=150, seed=11)
    timed("corvet", "init", study := scratch / "study")
    timed("corvet", "-C", study, "add", train / "images", train / "masks", "--split", "train")
    print(f"run: {timed('corvet', '-C', study, 'run')[0]:.0f} s")
    return "candidate"


def cut(film: np.ndarray, test: Path, name: str) -> np.ndarray:
    rows = np.flatnonzero(mask(test, "heart", name).any(axis=1))
    return film[: rows[-1] - len(rows) // 6]


def t4_length(folder: Path, name: str) -> float:
    """As Jeong & Sung take it from a mask."""
    return max(cv2.minAreaRect(cv2.findNonZero(mask(folder, "t4", name).view(np.uint8)))[1])


def values(answers: list[dict], group: str, name: str) -> np.ndarray:
    return np.array([answer[group].get(name, np.nan) for answer in answers])


def summary(shares: np.ndarray, what: str) -> str:
    known = shares[~np.isnan(shares)]
    by = f", {what} by {known.mean():.1%} (at most {known.max():.1%})" if len(known) else ""
    return f"{len(known)} of {len(shares)} measured{by}"


if __name__ == "__main__":
    main()
