"""A pydicom plugin that decodes JPEG-LS with CharLS, which imagecodecs holds."""

import imagecodecs
from pydicom.pixels.decoders.base import DecodeRunner


def is_available(syntax: str) -> bool:
    """pydicom asks this of every plugin."""
    return True


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    pixels = imagecodecs.jpegls_decode(frame)
    # The stream decides the depth, whatever the tags say, and colours always come pixel by pixel.
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    if pixels.ndim == 3:
        runner.set_option("planar_configuration", 0)
    return pixels.tobytes()
