"""Look over a MATLAB 5 file before SciPy does.

SciPy's reader trusts a variable's type code, and crashes the process on a damaged one.
"""

import struct
import zlib

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_NUMERIC_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13}
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX = 0x800
_START_BYTES = 1024  # enough for a variable's flags, shape, name and type code
_MAX_DATA_BYTES = 10_000


def small_real_arrays(content: bytes) -> dict[str, bool]:
    """Map each variable's name to whether it is a small array of real numbers."""
    order = {b"IM": "<", b"MI": ">"}[content[_HEADER_BYTES - 2 : _HEADER_BYTES]]
    variables: dict[str, bool] = {}
    at = _HEADER_BYTES
    while at < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, at)
        if kind == _COMPRESSED:
            start = zlib.decompressobj().decompress(content[at + 8 : at + 8 + size], _START_BYTES)
        else:
            start = content[at : at + _START_BYTES]
        name, plain = _variable(start, order)
        variables[name] = plain and name not in variables
        at += 8 + size
    return variables


def _variable(start: bytes, order: str) -> tuple[str, bool]:
    kind, _, _, _, flags, _ = struct.unpack_from(f"{order}6I", start)
    if kind != _MATRIX:
        raise ValueError("not a MATLAB variable")
    *_, after_shape = _element(start, 24, order)
    _, size, name_at, after_name = _element(start, after_shape, order)
    name = start[name_at : name_at + size].decode("latin-1")
    if flags & 0xFF not in _NUMERIC_CLASSES or flags & _COMPLEX:
        return name, False
    kind, size, *_ = _element(start, after_name, order)
    return name, kind in _NUMERIC_TYPES and size <= _MAX_DATA_BYTES


def _element(start: bytes, at: int, order: str) -> tuple[int, int, int, int]:
    """Return an element's type code, its size, its data's offset and the next element's offset."""
    kind, size = struct.unpack_from(f"{order}II", start, at)
    if kind >> 16:  # up to four bytes of data share the tag's eight
        return kind & 0xFFFF, kind >> 16, at + 4, at + 8
    return kind, size, at + 8, at + 8 + size + -size % 8
