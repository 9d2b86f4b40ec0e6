"""A pydicom plugin that decodes JPEG-LS with the CharLS library in imagecodecs."""

import struct

import imagecodecs
from pydicom.pixels.decoders.base import DecodeRunner

FRAME_HEADER, FILL = 0xFFF7, 0xFFFF


def stream_size(frame: bytes) -> tuple[int, int]:
    """Read the columns and rows from the header. libjpeg would decode the whole image for them."""
    offset = 2  # past the marker that starts the image
    while True:  # `unpack_from` raises at the end of a stream that has no header
        marker, length = struct.unpack_from(">HH", frame, offset)
        if marker == FRAME_HEADER:
            rows, columns = struct.unpack_from(">HH", frame, offset + 5)
            return columns, rows
        offset += 1 if marker == FILL else 2 + length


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
