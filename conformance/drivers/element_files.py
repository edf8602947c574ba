"""NumPy arrays to and from the `in` and `out` files of the driver protocol."""

from __future__ import annotations

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protocol import Json, Request


def is_variable_length(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "OT"


def save_output(request: Request, values: NDArray[Any]) -> Json:
    """Writes the request's `out` file, and returns the members of the reply."""
    out = Path(request["out"])
    if is_variable_length(values.dtype):
        out.write_text(json.dumps(values.ravel().tolist(), default=_base64), encoding="ascii")
    else:
        out.write_bytes(values.astype(_little_endian(values.dtype), copy=False).tobytes())
    return {"shape": list(values.shape)}


def load_input(request: Request, dtype: np.dtype[Any], holds_bytes: bool = False) -> NDArray[Any]:
    """Reads the request's `in` file. `holds_bytes` tells variable-length bytes from strings."""
    content = Path(request["in"]).read_bytes()
    if not is_variable_length(dtype):
        values = np.frombuffer(content, _little_endian(dtype)).copy()
    elif holds_bytes:
        values = np.array([base64.b64decode(item) for item in json.loads(content)], dtype)
    else:
        values = np.array(json.loads(content), dtype)
    return values.reshape(request["shape"])


def _little_endian(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype.newbyteorder("<") if dtype.fields or dtype.byteorder == ">" else dtype


def _base64(item: bytes) -> str:
    return base64.b64encode(item).decode()
