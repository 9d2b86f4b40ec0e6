"""Wrote `study.tar.xz` and `expected.json`. It ran once, with commit 2f0fbd8 on Python 3.11.

They stand for what users of that release hold, so they are never written again.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import cv2
from ruamel.yaml import YAML

from corvet.images.decode import Radiograph, decode
from corvet.images.outlines import of_mask, simplified
from corvet.images.storage import encode_png
from corvet.labels.formats.labelme import encode
from corvet.labels.formats.sheets import Export
from corvet.labels.reads import Drawing, named_outlines
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.dog import LANDMARKS
from corvet.synthetic.readers import READERS
from corvet.tables import read_table, write_table

HERE = Path(__file__).parent
WORK = Path(sys.argv[1]).resolve()  # a new folder
DRAWN, CLINIC, KEPT = WORK / "drawn", WORK / "clinic", WORK / "kept"
STUDY = KEPT / "study"

FILMS, READ, NEW, SIDE = 40, 36, 8, 256
TINY = {"encoder": "test_efficientnet", "pretrained": False, "epochs": 0}
CLOSE = TINY | {"zoom_encoder": "test_efficientnet", "size": 128, "min_steps": 1500}
SETTINGS = {
    "prelabel": TINY | {"preset": "heatmap", "size": 64, "min_steps": 20, "zoom": 0},
    "prelabel_regions": TINY | {"preset": "masks", "size": 64, "min_steps": 20, "zoom": 0},
    "train": CLOSE | {"zoom": 0.25},
    "train_regions": CLOSE | {"zoom": 0.4},
    "split": {"validation_share": 0.25},
}


def run(*command: object) -> str:
    words = list(map(str, command))
    return subprocess.run(words, cwd=KEPT, check=True, stdout=subprocess.PIPE, text=True).stdout


def corvet(*arguments: object) -> str:
    return run("corvet", "-C", "study", *arguments)


def shrink(name: str, folder: Path) -> float:
    """Small films in few greys, so that the archive is small. Returns the scale."""
    pixels = decode(DRAWN / "images" / name).pixels
    scale = SIDE / max(pixels.shape)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(encode_png(Radiograph(small // 4 * 4, synthetic=True)))
    return scale


def write_clinic() -> None:
    truth = write_cohort(DRAWN, count=FILMS + NEW)
    names = list(truth)[:FILMS]
    for name in list(truth)[FILMS:]:
        shrink(name, KEPT / "new")
    points = []
    for seed, name in enumerate(names):
        scale = shrink(name, CLINIC / "films")
        for reader in READERS if seed < READ else ():
            read = ((reader.read(truth[name], seed=seed) + 0.5) * scale - 0.5).round(1)
            points += [(name, reader.name, n, *xy) for n, xy in zip(LANDMARKS, read, strict=True)]
            drawn = {}
            for region in ("heart", "t4"):
                mask = decode(DRAWN / "masks" / region / name).pixels > 0
                outline = reader.outline(simplified(of_mask(mask)[0]), seed=seed)
                drawn[region] = ((outline + 0.5) * scale - 0.5).round(1)
            shape = decode(CLINIC / "films" / name).pixels.shape
            (folder := CLINIC / reader.name).mkdir(exist_ok=True)
            content = encode(Export(name, shape, Drawing(regions=named_outlines(drawn))))
            (folder / name).with_suffix(".json").write_bytes(content)
    header = ("image", "reader", "landmark", "x", "y")
    write_table(CLINIC / "first.csv", header, points[:60])
    write_table(CLINIC / "later.csv", header, points[60:])
    patients = [
        # The last two films that are read show one dog.
        (name, f"dog-{n - (n == READ - 1)}", f"2024-03-{n % 28 + 1:02d}", "Beagle", "female", 7)
        for n, name in enumerate(names)
    ]
    columns = ("image", "patient", "date", "breed", "sex", "age")
    write_table(CLINIC / "patients.csv", columns, patients)
    echo = read_table(DRAWN / "echo.csv", columns=("image", "la_ao", "lviddn"))
    findings = zip(names, echo.numbers("la_ao"), echo.numbers("lviddn"), strict=False)
    write_table(CLINIC / "echo.csv", ("image", "la_ao", "lviddn"), findings)


def write_study() -> None:
    run("corvet", "init", "study")
    yaml = YAML()
    params = yaml.load(STUDY / "params.yaml")
    for section, settings in SETTINGS.items():
        params[section].update(settings)
    yaml.dump(params, STUDY / "params.yaml")
    corvet("add", *(CLINIC / name for name in ("films", "patients.csv", "echo.csv", "first.csv")))
    corvet("run")
    corvet("withdraw", "dog-2")
    corvet("add", CLINIC / "later.csv")
    for reader in READERS:
        (CLINIC / reader.name / "synthetic-0003.json").unlink()  # the withdrawn dog's
        corvet("add", CLINIC / reader.name, "--reader", reader.name)
    corvet("run")
    checks = ("audit", "test", "error", "bias", "coverage", "refusals", "subgroup")
    waivers = [f"--waive={prefix}{check}" for prefix in ("", "regions_") for check in checks]
    corvet("promote", *waivers, "--reason", "a small study", "--by", "ana")
    corvet("models", "champion", "--out", "exported")
    run("git", "-C", "study", "add", "--all")
    author = ("-c", "user.name=ana", "-c", "user.email=")
    run("git", "-C", "study", *author, "commit", "--message", "Release the first model")


def write_expected() -> None:
    lines = corvet("predict", "new", "--json").splitlines()
    expected = {
        "predictions": [json.loads(line) for line in lines],
        "status": json.loads(corvet("status", "--images", "--json")),
        "models": json.loads(corvet("models", "champion", "--json")),
    }
    (HERE / "expected.json").write_text(without_paths(json.dumps(expected)) + "\n")


def without_paths(text: str) -> str:
    """As if the study had been made elsewhere, and moved."""
    places = {KEPT: "/lab", WORK: "/lab", sys.prefix: "/venv", sys.base_prefix: "/python"}
    for place, stand_in in places.items():
        text = text.replace(str(place), stand_in)
    return text


def scrub_database(path: Path) -> None:
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.create_function("without_paths", 1, without_paths)
        query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
        for table, column in database.execute(f"{query} WHERE t.type = 'table'").fetchall():
            database.execute(
                f'UPDATE "{table}" SET "{column}" = without_paths("{column}") '
                f"""WHERE typeof("{column}") = 'text' AND "{column}" LIKE '%/%'"""
            )
        database.execute("VACUUM")


def drop_pictures() -> None:
    """The report's plots are half of the archive, and nothing reads them back."""
    report = STUDY / "reports" / "evaluation"
    pictures = {path.read_bytes() for path in report.iterdir() if path.suffix != ".csv"}
    for path in list(filter(Path.is_file, STUDY.rglob("*"))):  # DVC and MLflow hold copies
        if path.read_bytes() in pictures:
            path.unlink()


def pack() -> None:
    drop_pictures()
    for spare in (STUDY / ".git" / "hooks", STUDY / ".dvc" / "tmp", *KEPT.rglob("__pycache__")):
        shutil.rmtree(spare)
    for path in list(KEPT.rglob("*.db")):
        scrub_database(path)
    for path in filter(Path.is_file, KEPT.rglob("*")):
        text = path.read_bytes().decode("latin-1")
        if without_paths(text) != text:
            path.write_bytes(without_paths(text).encode("latin-1"))

    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    # The largest dictionary, so that each model's many copies are stored once.
    with tarfile.open(HERE / "study.tar.xz", "w:xz", preset=9) as archive:
        for name in ("study", "exported", "new"):
            archive.add(KEPT / name, name, filter=anonymous)


if __name__ == "__main__":
    os.environ.update(LOGNAME="ana", USER="ana", GIT_COMMITTER_EMAIL="")
    KEPT.mkdir(parents=True)
    write_clinic()
    write_study()
    write_expected()
    pack()
