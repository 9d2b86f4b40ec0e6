"""Run an exported network."""

from collections.abc import Callable
from pathlib import Path

import onnxruntime

from corvet.errors import BadFileError
from corvet.util.arrays import Floats

# Views (batch, 1, size, size) to points (1, landmarks, 2), confidence (1, landmarks) and, for
# regions, logits (1, regions, cells, cells).
Session = Callable[[Floats], list[Floats]]


def open_network(path: Path, threads: int = 1) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Otherwise one network's idle threads would take the cores from the next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no base class
        raise BadFileError(path, f"cannot be loaded ({error}). Copy the model again") from None
    return lambda views: session.run(None, {"views": views})
