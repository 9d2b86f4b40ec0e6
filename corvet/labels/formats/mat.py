"""DogHeart's MATLAB files: `six_points` and `VHS`, one file an image."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from corvet.arrays import Points
from corvet.errors import BadFileError
from corvet.labels.annotation import Annotation, AnnotationFile
from corvet.labels.formats.geometry import unmeasurable
from corvet.protocol.load import load_protocol
from corvet.protocol.model import Protocol

SUFFIX = ".mat"
PROTOCOL = "vhs"
MAX_MAT_BYTES = 50_000_000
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
    return AnnotationFile([Annotation(path.stem, None, points)], notes=_doubts(variables, vhs))


def _load(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    try:
        if path.stat().st_size > MAX_MAT_BYTES:
            problem = f"larger than {MAX_MAT_BYTES:,} bytes. Save six_points and VHS alone"
            raise BadFileError(path, problem)
        # SciPy only warns of a variable that it cannot read, or that comes twice.
        with path.open("rb") as file, warnings.catch_warnings(action="error"):
            return dict(loadmat(file, variable_names=("six_points", "VHS")))
    except BadFileError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        problem = f"{error.strerror}. Check the path"
    except NotImplementedError:
        problem = "a MATLAB v7.3 file. Save it again in MATLAB with save(..., '-v7')"
    except Exception:  # SciPy has no one error for a damaged file
        problem = "damaged, or not a MATLAB file. Copy or export it again"
    raise BadFileError(path, problem)


def _six_points(path: Path, variables: dict[str, Any]) -> Points:
    points = variables.get("six_points")
    if points is None:
        raise BadFileError(path, "no variable named six_points. Save the points under that name")
    if not _is_real(points) or points.shape != (6, 2):
        size = " x ".join(map(str, points.shape))
        problem = f"six_points is {size} of {points.dtype}. Save 6 x 2 numbers, an (x, y) a row"
        raise BadFileError(path, problem)
    return np.array(points, dtype=np.float64)


def _doubts(variables: dict[str, Any], vhs: float) -> list[str]:
    stored = variables.get("VHS")
    if stored is None:
        return []
    if not _is_real(stored) or stored.size != 1:
        return [f"the stored VHS is not one number. The points give {vhs:.2f}, which is used"]
    if abs(stored.item() - vhs) <= STORED_VHS_TOLERANCE:
        return []
    return [f"the stored VHS is {stored.item():.2f}, but the points give {vhs:.2f}, which is used"]


def _is_real(variable: object) -> bool:
    return isinstance(variable, np.ndarray) and variable.dtype.kind in "fiu"
