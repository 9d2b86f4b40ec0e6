"""From a monochrome DICOM file's stored values to the greys that a viewer shows."""

from pathlib import Path

import cv2
import numpy as np
from pydicom import Dataset, uid
from pydicom.pixels.processing import apply_windowing

from corvet.errors import BadFileError
from corvet.io.images.dicom_bits import Levels, levels_of
from corvet.io.images.dicom_luts import read_lut
from corvet.io.images.dicom_values import number, word
from corvet.io.images.quality import MASK_TONES
from corvet.util.arrays import Floats, Pixels

RAW_CLASSES = {
    uid.DigitalXRayImageStorageForProcessing,
    uid.DigitalMammographyXRayImageStorageForProcessing,
    uid.DigitalIntraOralXRayImageStorageForProcessing,
}
STRAY = 0.1  # the per cent of a raw image's pixels, at each end, that may be dead or saturated


def greys(path: Path, dataset: Dataset, cells: Pixels) -> Pixels:
    """Work out the grey of each possible cell, since there are fewer of those than pixels."""
    levels = levels_of(dataset, cells)
    cells = cells.view(f"u{cells.itemsize}")
    step = max(1, min(cells.shape) // 128)
    sample = cells[::step, ::step].ravel()
    if not levels.is_padding[sample].all():
        sample = sample[~levels.is_padding[sample]]
    if _is_raw(dataset):
        shares = _developed(path, dataset, levels, sample)
    else:
        shares = _shares(_displayed(path, dataset, levels, sample))
        inverse = word(dataset, "PresentationLUTShape") == "INVERSE"
        if inverse or dataset.PhotometricInterpretation == "MONOCHROME1":
            shares = 1 - shares
    white = 2**levels.bits - 1
    tones = np.asarray(np.rint(shares * white), np.uint8 if levels.bits <= 8 else np.uint16)
    if not levels.is_padding.any():
        return tones.take(cells)
    return _without_padding(tones.take(cells), levels.is_padding.take(cells), white)


def _shares(values: np.ndarray) -> Floats:
    values = values.astype(float)
    return np.asarray((values - values.min()) / (np.ptp(values) or 1))


def _displayed(path: Path, dataset: Dataset, levels: Levels, sample: Pixels) -> np.ndarray:
    """Apply the modality LUT or rescale, and then the first VOI LUT or window that is usable."""
    # Only checked values reach pydicom, which takes the range of a window's output from these.
    scale = Dataset()
    scale.PhotometricInterpretation = "MONOCHROME2"
    scale.BitsStored, scale.PixelRepresentation = levels.bits, dataset.PixelRepresentation
    slope = number(dataset, "RescaleSlope") or 1.0
    intercept = number(dataset, "RescaleIntercept") or 0.0
    if slope > 0:  # A negative one would turn that range round, and so invert the picture.
        scale.RescaleSlope, scale.RescaleIntercept = slope, intercept
    try:
        modality = read_lut(dataset, "ModalityLUTSequence")
    except ValueError:
        # Without it the picture might be a negative.
        raise BadFileError(path, "its ModalityLUTSequence is damaged. Export it again") from None
    if modality:
        values = modality.apply(levels.values)
        scale.BitsStored, scale.PixelRepresentation = modality.bits, 0
    else:
        values = levels.values * slope + intercept
    for shown in (_through_voi_lut(dataset, values), _through_window(dataset, scale, values)):
        if shown is not None and not _is_blank(shown[sample]):
            return shown
    return values


def _through_voi_lut(dataset: Dataset, values: np.ndarray) -> np.ndarray | None:
    try:
        lut = read_lut(dataset, "VOILUTSequence")
    except ValueError:
        return None
    return lut.apply(values) if lut else None


def _through_window(dataset: Dataset, scale: Dataset, values: np.ndarray) -> np.ndarray | None:
    centre, width = number(dataset, "WindowCenter"), number(dataset, "WindowWidth")
    if centre is None or width is None or width <= 0:
        return None
    function = word(dataset, "VOILUTFunction")
    if function not in ("SIGMOID", "LINEAR_EXACT"):
        function = "LINEAR" if width > 1 else "LINEAR_EXACT"
    scale.WindowCenter, scale.WindowWidth, scale.VOILUTFunction = centre, width, function
    return np.asarray(apply_windowing(values, scale))


def _is_blank(shown: np.ndarray) -> bool:
    """Tell whether a window misses the picture, as a placeholder such as 0 and 1 does."""
    return len(np.unique(shown)) <= MASK_TONES or not np.ptp(np.percentile(shown, [1, 99]))


def _is_raw(dataset: Dataset) -> bool:
    if intent := word(dataset, "PresentationIntentType"):
        return "PROCESSING" in intent
    return word(dataset, "SOPClassUID") in RAW_CLASSES


def _developed(path: Path, dataset: Dataset, levels: Levels, sample: Pixels) -> Floats:
    """Show a detector's raw values as a film does: the less of the beam, the whiter."""
    relationship = word(dataset, "PixelIntensityRelationship")
    sign = number(dataset, "PixelIntensityRelationshipSign")
    if relationship not in ("LIN", "LOG") or not sign:
        raise BadFileError(
            path,
            "a raw image (FOR PROCESSING) whose PixelIntensityRelationship tags do not say how to "
            "show it. Export the processed image (FOR PRESENTATION)",
        )
    values = levels.values
    if relationship == "LOG":
        shares = _shares(_displayed(path, dataset, levels, sample))
        rises = shares[values.argmax()] > shares[values.argmin()]
        return 1 - shares if rises == (sign > 0) else shares
    # The beam fades exponentially with thickness, so its logarithm is what shows anatomy.
    beam = values if sign > 0 else values.max() - values
    density = -np.log(beam.clip(1))
    return _shares(density.clip(*np.percentile(density[sample], [STRAY, 100 - STRAY])))


def _without_padding(shown: Pixels, is_padding: np.ndarray, white: int) -> Pixels:
    """Blacken the padding, and give the picture the range of greys that the padding took."""
    if is_padding.all() or not is_padding.any():
        return shown
    picture = shown[~is_padding]
    low, high = int(picture.min()), int(picture.max())
    if 2 * (high - low) < int(shown.max()):
        stretched = np.interp(np.arange(white + 1), [low, high], [0, white])
        shown = np.rint(stretched).astype(shown.dtype).take(shown)
    # Padding reaches the edge. The same value inside the picture may be saturated bone or metal.
    framed = np.pad(is_padding, 1, constant_values=True).astype(np.uint8)
    cv2.floodFill(framed, None, (0, 0), (2,), flags=8)
    shown[framed[1:-1, 1:-1] == 2] = 0
    return shown
