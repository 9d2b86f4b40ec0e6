"""Read and write DogHeart's MATLAB files, which hold `six_points` and `VHS` for one image."""

import io
from pathlib import Path

import numpy as np

from corvet.domain.annotation import Annotation, AnnotationFile
from corvet.domain.protocol import Protocol
from corvet.domain.read import in_order
from corvet.errors import BadFileError, CorvetError
from corvet.io.annotations.geometry import unmeasurable
from corvet.io.annotations.mat_layout import small_real_arrays
from corvet.io.annotations.sheets import Export
from corvet.io.protocols.load import load_protocol
from corvet.util.arrays import Floats, Points

SUFFIX = ".mat"
PROTOCOL = "vhs"
MAX_MAT_BYTES = 50_000_000
VERSION_7_3 = (b"\x00\x02IM", b"\x02\x00MI")
STORED_VHS_TOLERANCE = 0.051  # a value rounded to one decimal still agrees


def read(path: Path, protocol: Protocol) -> AnnotationFile:
    dogheart = load_protocol(PROTOCOL)
    order = list(dogheart.landmarks)
    if set(protocol.landmarks) != set(order):
        raise BadFileError(
            path,
            f"a .mat file holds the six VHS points, which are not the landmarks of the protocol "
            f"{protocol.name}. Give these reads as a table of image, landmark, x and y",
        )
    variables = _load(path)
    stored_points = _six_points(path, variables)
    points = stored_points[[order.index(name) for name in protocol.landmarks]]
    if problem := unmeasurable(points, protocol):
        return AnnotationFile(refusals=[problem])
    vhs = dogheart.measure(stored_points)[dogheart.main_index]
    return AnnotationFile(
        [Annotation(path.stem, None, points)], notes=_stored_vhs_notes(variables, vhs)
    )


def write(folder: Path, exports: list[Export], protocol: Protocol) -> None:
    from scipy.io import savemat

    dogheart = load_protocol(PROTOCOL)
    if set(protocol.landmarks) != set(dogheart.landmarks):
        raise CorvetError("A .mat file holds the six VHS points alone. Choose another --format.")
    for export in exports:
        if not export.drawn.points:
            continue
        points = in_order(export.drawn.points, dogheart)
        content = {"six_points": points, "VHS": [[dogheart.measure(points)[dogheart.main_index]]]}
        savemat(folder / f"{Path(export.film).stem}{SUFFIX}", content)


def _load(path: Path) -> dict[str, Floats]:
    try:
        if path.stat().st_size > MAX_MAT_BYTES:
            problem = f"larger than {MAX_MAT_BYTES:,} bytes. Save six_points and VHS alone"
            raise BadFileError(path, problem)
        content = path.read_bytes()
    except OSError as error:
        raise BadFileError(path, f"{error.strerror}. Check the path") from None
    if content[124:128] in VERSION_7_3:
        raise BadFileError(path, "a MATLAB v7.3 file. Save it again with save(..., '-v7')")
    try:
        return _parse(content)
    except Exception:  # SciPy has no one error for a damaged file
        problem = "damaged, or not a MATLAB v5 to v7 file. Copy or export it again"
        raise BadFileError(path, problem) from None


def _parse(content: bytes) -> dict[str, Floats]:
    """Load `six_points` and `VHS`. A variable that is not plain numbers comes back empty."""
    from scipy.io import loadmat

    plain = small_real_arrays(content)
    names = [name for name in ("six_points", "VHS") if name in plain]
    loaded = loadmat(io.BytesIO(content), variable_names=[name for name in names if plain[name]])
    return {name: np.array(loaded[name] if plain[name] else [], np.float64) for name in names}


def _six_points(path: Path, variables: dict[str, Floats]) -> Points:
    points = variables.get("six_points")
    if points is None:
        raise BadFileError(path, "no variable named six_points. Save the points under that name")
    if points.shape != (6, 2):
        actual = " x ".join(map(str, points.shape)) if points.size else "damaged or not numbers"
        raise BadFileError(path, f"six_points is {actual}. Save 6 x 2 numbers, an (x, y) a row")
    return points


def _stored_vhs_notes(variables: dict[str, Floats], vhs: float) -> list[str]:
    stored = variables.get("VHS")
    if stored is None:
        return []
    if stored.size != 1:
        return [f"the stored VHS is not one number. The points give {vhs:.2f}, which is used"]
    if abs(stored.item() - vhs) <= STORED_VHS_TOLERANCE:
        return []
    return [f"the stored VHS is {stored.item():.2f}, but the points give {vhs:.2f}, which is used"]
