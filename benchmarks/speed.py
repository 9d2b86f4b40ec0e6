"""Seconds and peak memory of each stage and interface as a study grows.

The films and the networks are tiny, so this shows what Corvet adds to decoding and to a network.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import TINY, timed, weighed
from reviewing import review
from ruamel.yaml import YAML

from corvet.images.decode import Radiograph
from corvet.images.storage import encode_png
from corvet.study.folder import Study
from corvet.study.stamps import PREPARE, graph
from corvet.synthetic.dog import LANDMARKS
from corvet.tables import write_table

POINTS = np.array([[30, 20], [30, 45], [20, 32], [40, 32], [15, 8], [45, 8]])
EMPTY_FLOW = """
import sys, pathlib
from corvet.flows.launch import prefect_server
from corvet.study.folder import Study
with prefect_server(Study(pathlib.Path(sys.argv[1]))):
    import prefect
    prefect.flow(lambda: None, name="empty")()
"""
BY_API = "import sys, corvet.api as a; list(a.Model(sys.argv[1]).measure_all(sys.argv[2:]))"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, nargs="+", default=[200, 2000, 20_000])
    for count in parser.parse_args().images:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{count} images")
            for title, (seconds, peak) in measure(Path(scratch), count):
                print(f"{seconds:8.2f} s {peak:5} MB  {title}", flush=True)
            times = review(Study(Path(scratch) / "study"))
            print(f"next image in the app: median {np.median(times):.0f} ms, most {max(times):.0f}")


def measure(scratch: Path, count: int) -> Iterator[tuple[str, tuple[float, int]]]:
    timed("corvet", "init", study := scratch / "study")
    params, corvet = (yaml := YAML()).load(study / "params.yaml"), ("corvet", "-C", study)
    for section in ("prelabel", "train"):
        params[section].update(TINY, preset="heatmap")
    yaml.dump(params, study / "params.yaml")
    films, first = draw(scratch / "films", range(count)), range(count * 9 // 10)
    yield "--help", weighed("corvet", "--help")
    yield "add", weighed(*corvet, "add", films, read(scratch / "reads.csv", first))
    for stage in (PREPARE, *graph(Study(study))):
        yield f"dvc repro {stage}", weighed("dvc", "repro", "--single-item", stage, cwd=study)
    yield "dvc repro, nothing to do", weighed("dvc", "repro", cwd=study)
    timed(sys.executable, "-c", EMPTY_FLOW, study)
    yield "an empty Prefect flow", weighed(sys.executable, "-c", EMPTY_FLOW, study)
    yield "run, nothing to do", weighed(*corvet, "run")
    yield "status", weighed(*corvet, "status")
    yield "agreement, on the loose table", weighed("corvet", "agreement", scratch / "reads.csv")
    timed(*corvet, "add", read(scratch / "one.csv", range(count - 1, count)))
    yield "one new read, to the audit", weighed("dvc", "repro", "agreement", cwd=study)
    timed(*corvet, "add", more := draw(scratch / "more", range(count, count + 10)))
    yield "10 more images, to their store", weighed("dvc", "repro", "ingest", cwd=study)
    model = study / "models" / "release"
    yield "predict, 10 images", weighed(*corvet, "predict", more, "--model", model)
    yield "the same in Python", weighed(sys.executable, "-c", BY_API, model, more)


def draw(folder: Path, seeds: range) -> Path:
    folder.mkdir()
    for seed in seeds:
        pixels = np.random.default_rng(seed).integers(0, 256, (64, 64), np.uint8)
        (folder / f"{seed}.png").write_bytes(encode_png(Radiograph(pixels, synthetic=True)))
    return folder


def read(path: Path, seeds: range) -> Path:
    rows = []
    for seed in seeds:
        true = POINTS + (random := np.random.default_rng(seed)).normal(0, 2, POINTS.shape)
        for reader in ("a", "b"):
            points = zip(LANDMARKS, random.normal(true, 0.2).clip(0, 63).round(2), strict=True)
            rows += [(f"{seed}.png", reader, name, *point) for name, point in points]
    write_table(path, ("image", "reader", "landmark", "x", "y"), rows)
    return path


if __name__ == "__main__":
    main()
