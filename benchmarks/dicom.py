"""Decoding and storing DICOM files beside a plain loop, and the time and memory of refusals."""

import argparse
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pydicom
from common import data_folder, timed, weighed
from PIL import Image
from pydicom.pixels import apply_modality_lut, apply_voi_lut

from corvet.domain.protocol import Wanted
from corvet.io.images.sorting import decode_if_wanted
from corvet.io.images.storage import store_image
from corvet.util.parallel import in_parallel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=60)
    count, dog = parser.parse_args().images, data_folder() / "dicom" / "dog.dcm"
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = copies(dog, scratch / "films", count)
        for title, work in {
            "pydicom and Pillow, to 8 bits": lambda out: [plain(file, out, 8) for file in files],
            "pydicom and Pillow, at full depth": lambda out: [plain(f, out, 12) for f in files],
            "Corvet, at full depth": partial(ours, files, blank_text=False),
            "Corvet, blanking text": partial(ours, files, blank_text=True),
        }.items():
            (out := scratch / title).mkdir()
            start = time.perf_counter()
            work(out)
            print(f"{title}: {1000 * (time.perf_counter() - start) / count:.0f} ms a film")
        refusals(dog, scratch)


def copies(dog: Path, folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    dataset = pydicom.dcmread(dog)
    for n in range(count):
        dataset.PixelData = np.roll(dataset.pixel_array, 3).tobytes()
        dataset.save_as(folder / f"IM{n}")
    return sorted(folder.iterdir())


def plain(file: Path, out: Path, bits: int) -> None:
    dataset = pydicom.dcmread(file)
    shown = apply_voi_lut(apply_modality_lut(dataset.pixel_array, dataset), dataset)
    grey = (shown / shown.max() * (2**bits - 1)).astype(np.uint8 if bits == 8 else np.uint16)
    Image.fromarray(grey).save(out / f"{file.name}.png")


def ours(files: list[Path], out: Path, *, blank_text: bool) -> None:
    def store(path: Path) -> None:
        decoded, _ = decode_if_wanted(path, Wanted())
        store_image(path, decoded, out, blank_text=blank_text)

    list(in_parallel(store, files))


def refusals(dog: Path, scratch: Path) -> None:
    (bad := scratch / "bad").mkdir()
    (bad / "cut.dcm").write_bytes(dog.read_bytes()[:2_000_000])
    (bad / "empty.dcm").touch()
    (bad / "text.dcm").write_text("not an image")
    Image.new("1", (20_000, 20_000)).save(bad / "vast.png")
    with (bad / "huge.dcm").open("wb") as file:
        file.truncate(10**10)
    dataset = pydicom.dcmread(dog)
    dataset.Rows = dataset.Columns = 60_000
    dataset.save_as(bad / "vast.dcm")
    dataset.PixelData = bytes(400_000_000)
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(bad / "inflates.dcm")
    with zipfile.ZipFile(bad / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros", bytes(400_000_000))
    timed("corvet", "init", study := scratch / "study")
    timed("corvet", "-C", study, "add", bad)
    for stage in ("prepare", "ingest"):
        seconds, peak = weighed("corvet", "-C", study, "stage", stage)
        print(f"{stage}, with 8 bad files: {seconds:.1f} s, {peak} MB")
    print(timed("corvet", "-C", study, "status")[1])


if __name__ == "__main__":
    main()
