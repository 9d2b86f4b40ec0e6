"""Pre-labels on three real dogs with experts' points, each left out in turn."""

import tempfile
from pathlib import Path

import numpy as np
from common import data_folder, points_of, predict, timed
from scipy.io import loadmat


def main() -> None:
    dogs = data_folder() / "dogheart"
    images, errors = sorted((dogs / "Images").iterdir()), []
    labels = {image: dogs / "Labels" / f"{image.stem}.mat" for image in images}
    for left_out in images:
        others = [path for image in images if image != left_out for path in (image, labels[image])]
        with tempfile.TemporaryDirectory() as scratch:
            study = Path(scratch) / "study"
            timed("corvet", "init", study)
            timed("corvet", "-C", study, "add", *others, "--split", "train")
            seconds, _ = timed("dvc", "repro", "prelabel", cwd=study)
            (answer,) = predict(study, left_out, "prelabel")[1]
        label = loadmat(labels[left_out])
        truth = label["six_points"]
        vertebra = np.linalg.norm(truth[5] - truth[4]) / 6
        errors.append(np.linalg.norm(points_of(answer) - truth, axis=1).mean() / vertebra)
        print(
            f"{left_out.name}: {errors[-1]:.2f} vertebrae a point in {seconds:.0f} s; experts' VHS "
            f"{label['VHS'].item():.2f}, model {answer['indices'] or answer['flags']}"
        )
    print(f"mean: {np.mean(errors):.2f} vertebrae a point")


if __name__ == "__main__":
    main()
