"""One small synthetic study, run by the real commands through DVC, Prefect and MLflow."""

import os
import shutil

import cv2
import numpy as np
import pydicom
import pytest
from filelock import FileLock
from PIL import Image

from corvet.labels.formats.labelme import encode
from corvet.labels.formats.sheets import Export
from corvet.labels.reads import Drawing, named
from corvet.protocol.load import load_protocol
from corvet.synthetic.cohort import write_cohort
from corvet.synthetic.readers import READERS
from running import NUMBER, SECRET
from support import UNTRAINED, command, corvet, dicom, reads_table, set_params, table

VHS = load_protocol("vhs")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """One for all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    return (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "released"


@pytest.fixture(scope="session")
def truth(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("truth"), count=52)


def planted(drawn, points, folder):
    """A DICOM file and its read, with the name and a number wherever a clinic might put them."""
    pixels = np.array(Image.open(drawn))
    cv2.putText(pixels, f"{SECRET} {NUMBER}", (10, 25), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
    texts = (
        "PatientName ResponsiblePerson InstitutionName SeriesDescription PatientBreedDescription"
    )
    tags = dict.fromkeys(texts.split(), SECRET) | {"PatientID": NUMBER, "StudyDate": "20240229"}
    dataset = pydicom.dcmread(path := dicom(folder / f"{SECRET}.dcm", pixels, **tags))
    dataset.private_block(0x11, "Clinic", create=True).add_new(1, "LO", SECRET)
    dataset.save_as(path)
    read = Export(path.name, pixels.shape, Drawing(points=named(points, VHS)))
    path.with_suffix(".json").write_bytes(encode(read))
    table(folder / "dogs.csv", ["patient", "owner", "breed"], [(NUMBER, SECRET, f"{SECRET} pug")])
    return folder


@pytest.fixture(scope="session")
def released(home):
    with FileLock(home.with_suffix(".lock")):
        if not (root := home / "étude #1 (50%)").exists():
            release(root, home)
    return root


def release(root, home):
    """Run by `corvet run`, with an untouched twin beside it for `dvc repro`."""
    names = list(truth := write_cohort(source := home / SECRET, count=52))
    command("corvet", "init", root)
    set_params(
        root,
        prelabel=UNTRAINED,
        train={"size": 128, "epochs": 0, "min_steps": 260, "zoom": 0.3},
    )
    reads = [
        (name, reader.name, reader.read(truth[name], seed=seed))
        for seed, name in enumerate(names[:46])
        for reader in READERS
    ]
    ids = table(source / "ids.csv", ["image", "patient"], [(names[-1], SECRET)])
    corvet(root, "add", source / "images", reads_table(source / "reads.csv", reads), ids)
    corvet(root, "add", planted(source / "images" / names[0], truth[names[0]], source / "export"))
    shutil.copytree(root, home / "twin")
    done = corvet(root, "run")
    (home / "run.log").write_text(done.stdout + done.stderr)


@pytest.fixture
def copy(released, tmp_path):
    return shutil.copytree(released, tmp_path / "moved")
