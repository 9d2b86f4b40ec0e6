"""Seconds and peak memory of each stage and interface as a study grows.

The films and the networks are tiny, so this shows what Corvet adds to decoding and to a network.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np
import psutil
from common import listening, timed, tiny_study, weighed
from reviewing import review

from corvet.io.images.decode import DecodedImage
from corvet.io.images.storage import encode_png
from corvet.io.tables import write_table
from corvet.study.folder import Study
from corvet.study.stamps import PREPARE, graph
from corvet.synthetic.dog import LANDMARKS

POINTS = np.array([[30, 20], [30, 45], [20, 32], [40, 32], [15, 8], [45, 8]])
EMPTY_FLOW = """
import sys, pathlib
from corvet.flows.launch import prefect_server
from corvet.study.folder import Study
with prefect_server(Study(pathlib.Path(sys.argv[1]))):
    import prefect
    prefect.flow(lambda: None, name="empty")()
"""
API = (
    sys.executable,
    "-c",
    "import sys; from corvet.api import *; _, call, *a = sys.argv; eval(call)",
)
PLAIN = sys.executable, Path(__file__).with_name("plain.py")

Row = tuple[str, tuple[float, int]]  # what was timed, its seconds and its megabytes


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


def measure(scratch: Path, count: int) -> Iterator[Row]:
    study = tiny_study(scratch / "study")
    films, reads = (
        draw(scratch / "films", range(count)),
        read(scratch / "reads.csv", range(count * 9 // 10)),
    )
    yield "--help", weighed("corvet", "--help")
    yield "add", weighed("corvet", "-C", study, "add", films, reads)
    yield from whole_graph(study, films, reads)
    yield from at_rest(study)
    yield from with_no_study(scratch, count)
    timed("corvet", "-C", study, "add", read(scratch / "one.csv", range(count - 1, count)))
    yield "one new read, to the audit", weighed("dvc", "repro", "agreement", cwd=study)
    timed("corvet", "-C", study, "add", more := draw(scratch / "more", range(count, count + 10)))
    yield "10 more images, to their store", weighed("dvc", "repro", "ingest", cwd=study)
    yield from measuring(study / "models" / "release", more)


def whole_graph(study: Path, films: Path, reads: Path) -> Iterator[Row]:
    twin = tiny_study(study.with_name("twin"))
    yield "add, in Python", weighed(*API, "Study(a[0]).add(*a[1:])", twin, films, reads)
    for stage in (PREPARE, *graph(Study(study))):
        yield f"dvc repro {stage}", weighed("dvc", "repro", "--single-item", stage, cwd=study)
    yield "the whole graph as a flow, from Python", weighed(*API, "Study(a[0]).run()", twin)
    yield "ingest, plain", weighed(*PLAIN, "ingest", films, study.with_name("plain"))


def at_rest(study: Path) -> Iterator[Row]:
    yield "status", weighed("corvet", "-C", study, "status")
    yield "status, in Python", weighed(*API, "Study(a[0]).status()", study)
    yield "dvc repro, nothing to do", weighed("dvc", "repro", cwd=study)
    timed(sys.executable, "-c", EMPTY_FLOW, study)
    yield "an empty Prefect flow", weighed(sys.executable, "-c", EMPTY_FLOW, study)
    yield "run, nothing to do", weighed("corvet", "-C", study, "run")


def with_no_study(scratch: Path, count: int) -> Iterator[Row]:
    yield "agreement", weighed("corvet", "agreement", scratch / "reads.csv")
    yield "agreement, plain", weighed(*PLAIN, "agreement", scratch / "reads.csv")
    scores, table = np.random.default_rng(0).normal(10, 1, count), scratch / "scores.csv"
    write_table(table, ("vhs", "truth"), [(v + n % 2, n % 2) for n, v in enumerate(scores)])
    yield "roc", weighed("corvet", "roc", table, "--score", "vhs", "--truth", "truth")
    yield "roc, plain", weighed(*PLAIN, "roc", table)


def measuring(model: Path, films: Path) -> Iterator[Row]:
    yield "predict, 10 images", weighed("corvet", "predict", films, "--model", model)
    yield "the same in Python", weighed(*API, "list(Model(a[0]).measure_all(a[1:]))", model, films)
    with listening("serve", "--model", model) as (address, pid), httpx.Client() as client:
        start = time.perf_counter()
        for film in films.iterdir():
            client.post(f"{address}/predict", content=film.read_bytes()).raise_for_status()
        spent = time.perf_counter() - start, psutil.Process(pid).memory_info().rss // 2**20
    yield "the same over HTTP, once it listens", spent


def draw(folder: Path, seeds: range) -> Path:
    folder.mkdir()
    for seed in seeds:
        pixels = np.random.default_rng(seed).integers(0, 256, (64, 64), np.uint8)
        (folder / f"{seed}.png").write_bytes(encode_png(DecodedImage(pixels, synthetic=True)))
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
