"""Small studies and files for tests."""

import csv
import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
from matplotlib.path import Path as Polygon
from PIL import Image
from pydicom import Dataset
from pydicom.uid import DigitalXRayImageStorageForPresentation
from ruamel.yaml import YAML
from scipy.io import savemat

from corvet.audit.readings import ratings
from corvet.domain.label import Labels
from corvet.domain.manifest import Manifest
from corvet.domain.read import Reads
from corvet.domain.recipe import from_preset
from corvet.inference.card import DISCS_FILE
from corvet.inference.prediction import Prediction
from corvet.inference.starter import STARTER_FOLDER
from corvet.ingest.inbox import add
from corvet.io.images.decode import DecodedImage
from corvet.io.images.storage import encode_png
from corvet.io.protocols.load import load_protocol
from corvet.labelling.instructions import instructions
from corvet.labelling.plan import load_plan
from corvet.labelling.proposals import Prelabels, Proposals
from corvet.labelling.provenance import handout, record_handouts
from corvet.labelling.worksheet import write_worksheet
from corvet.stages.runner import run_stage
from corvet.status.catalogue import catalogue
from corvet.status.state import status
from corvet.study.folder import Study
from corvet.study.records import load_cohort
from corvet.study.store import open_store
from corvet.training.job import Job

LANDMARKS = ["carina", "apex", "short_cranial", "short_caudal", "t4_cranial", "t9_caudal"]


def points_with(vhs):
    """Points on a 96 x 128 film. A vertebra is 10 pixels and the short axis is 4 of them."""
    apex = 10 * (vhs - 4)
    return np.array([[60, 2], [60, 2 + apex], [40, 30], [80, 30], [20, 1], [80, 1]], float)


def named_with(vhs):
    return dict(zip(LANDMARKS, points_with(vhs).tolist(), strict=True))


def film(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (96, 128), np.uint8)).save(path)
    return path


def drawn_film(path, dog):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_png(DecodedImage(dog.pixels, synthetic=True)))
    return path


def recounted(dog, start, end):
    """A drawn dog's points, with each end of the spine's line moved so many vertebrae back."""
    points = dog.points.copy()
    points[4] += start * (dog.discs[1] - dog.discs[0])
    points[5] += end * (dog.discs[-1] - dog.discs[-2])
    return points


def dicom(path, pixels, **tags):
    """An uncompressed radiograph of 12 bits, unless the tags say otherwise."""
    dataset = Dataset()
    dataset.SOPClassUID, dataset.Modality = DigitalXRayImageStorageForPresentation, "DX"
    dataset.set_pixel_data(
        pixels, "RGB" if pixels.ndim == 3 else "MONOCHROME2", min(12, 8 * pixels.itemsize)
    )
    dataset.update(tags)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def noise(seed, shape=(96, 128)):
    return np.random.default_rng(seed).integers(0, 4096, shape, np.uint16)


def table(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def reads_table(path, reads):
    """`reads` holds (image, reader, points)."""
    rows = [
        (image, reader, name, *point)
        for image, reader, points in reads
        for name, point in zip(LANDMARKS, points, strict=True)
    ]
    return table(path, ["image", "reader", "landmark", "x", "y"], rows)


def mat(path, vhs):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"six_points": points_with(vhs), "VHS": [[vhs]]})
    return path


def studio_task(name, *reads):
    """A Label Studio task on an uploaded film of 96 x 128. `reads` holds (account, VHS)."""
    frame = {"type": "keypointlabels", "original_width": 128, "original_height": 96}
    annotations = []
    for day, (account, vhs) in enumerate(reads, 1):
        result = [
            frame | {"value": {"x": x / 1.28, "y": y / 0.96, "keypointlabels": [landmark]}}
            for landmark, (x, y) in named_with(vhs).items()
        ]
        time = f"2024-03-0{day}T09:00:00Z"
        annotations.append({"completed_by": account, "updated_at": time, "result": result})
    return {"data": {"image": f"/data/upload/3/0a1b2c3d-{name}"}, "annotations": annotations}


def ellipse(middle, radii, corners=200):
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    return middle + np.transpose([np.cos(angles), np.sin(angles)]) * radii


def box(middle, length, height, degrees=0):
    turn = np.exp(1j * np.radians(degrees))
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    corners = (corners.real * length + 1j * corners.imag * height) / 2 * turn
    return middle + np.transpose([corners.real, corners.imag])


def inside(outline, shape):
    """By matplotlib, and so not by the code under test."""
    rows, columns = np.indices(shape)
    return Polygon(outline).contains_points(np.c_[columns.ravel(), rows.ravel()]).reshape(shape)


def picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.astype(np.uint8) * (255 if pixels.dtype == bool else 1)).save(path)
    return path


def first_reads(loose):
    """By index, then reader, then image."""
    first = [one for own in loose.kinds.values() for one in own if one.read.purpose == "read"]
    return {name: ratings(first, name) for one in first for name in one.indices}


def set_params(root, **sections):
    yaml = YAML()
    params = yaml.load(root / "params.yaml")
    for section, settings in sections.items():
        params[section].update(settings)
    yaml.dump(params, root / "params.yaml")


def use_starter(root, folder, *, finder):
    """A copy of the starter, with these bytes for its disc finder, or with none."""
    shutil.copytree(STARTER_FOLDER, folder, ignore=shutil.ignore_patterns(DISCS_FILE))
    if finder:
        (folder / DISCS_FILE).write_bytes(finder)
    params = (yaml := YAML()).load(root / "params.yaml")
    params["starter"] = str(folder)
    yaml.dump(params, root / "params.yaml")


class Bench:
    """A study whose stages are called directly, without DVC."""

    def __init__(self, root):
        self.root = root

    @property
    def study(self):
        return Study(self.root)

    def add(self, *paths, reader=None, site="", split=None):
        add(self.study, list(paths), reader=reader, site=site, split=split)
        return self

    def run(self, *later):
        for name in ("prepare", "ingest", "import_reviews", *later):
            run_stage(self.study, name)
        return self

    def rows(self, under):
        return {Path(r.file).relative_to(under).as_posix(): r for r in catalogue(self.study)}

    def vhs(self, under):
        rows = self.rows(under).items()
        return {name: round(row.indices["vhs"], 6) for name, row in rows if row.indices}

    def labels(self):
        return Labels.load(self.study.labels).points

    def propose(self, **drawing):
        """Give every image outside the test set this pre-label, as the stage would."""
        study, (kind,) = self.study, drawing
        manifest, proposal = Manifest.load(study.manifest), Prediction(**drawing)
        images = {image: proposal for image, film in manifest.images.items() if film.learnable}
        proposals = Proposals(images=images, reading_order=sorted(images, reverse=True))
        Prelabels(kinds={kind: proposals}).save(study.prelabels)
        with open_store(study) as store:
            record_handouts(store, [handout(proposal)])
        return self

    def worksheet(self):
        """Write the worksheet as the stage would, with no training."""
        study = self.study
        todo = instructions(load_plan(study, load_cohort(study)), "points")
        with open_store(study) as store:
            return write_worksheet(study, todo, store.original_names())

    def reads(self):
        return Reads.load(self.study.reads).reads

    def refused(self):
        return {Path(one.file).name: one.reason for one in status(self.study).refused}

    def notes(self):
        return " ".join(one.reason for one in status(self.study).notes)


# For params.yaml, where a model is needed and its answers are not.
# The encoder is the default one, which `prepare` does not spend an export on trying.
UNTRAINED = {"preset": "heatmap", "pretrained": False}
UNTRAINED |= {"size": 64, "epochs": 0, "min_steps": 2, "zoom": 0}

# For `train` and `train_regions`, which start from the starter and so need few steps.
ROUGH = {"epochs": 0, "min_steps": 10}

# For `promote`, with a rough model and few test patients.
LENIENT = {"max_index_error": {"vhs": 3}, "max_refusal_rate": 1, "min_coverage": 0}
LENIENT |= {"min_patients": 5}


def tiny_recipe(preset="heatmap", **changes):
    small = {"encoder": "test_efficientnet", "pretrained": False, "size": 64, "batch": 4}
    if preset == "attention_unet":
        del small["encoder"]
    if preset in ("heatmap", "masks"):
        small["zoom_encoder"] = small["encoder"]
    short = {"epochs": 0, "min_steps": 6, "device": "cpu"}
    return from_preset({"preset": preset, **small, **short, **changes})


def job_in(folder, examples, preset="heatmap", *, fingerprint="same", extra=None, **changes):
    return Job(
        recipe=(recipe := tiny_recipe(preset, **changes)),
        protocol=load_protocol("vhs").only(recipe.kind),
        examples=examples,
        synthetic=True,
        folder=folder / "model",
        checkpoints=folder / "checkpoints",
        fingerprint=fingerprint,
        **extra or {},
    )


def command(program, *arguments, cwd=None, check=True, env=None):
    """Run an installed program as a user would."""
    scripts = sysconfig.get_path("scripts")
    path = {"PATH": scripts + os.pathsep + os.environ["PATH"], "COLUMNS": "200"}
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | path | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def corvet(root, *arguments, **options):
    return command("corvet", "-C", root, *arguments, **options)


def state(root, **options):
    return json.loads(corvet(root, "status", "--json", "--images", **options).stdout)
