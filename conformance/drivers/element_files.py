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


def data_type(dtype: np.dtype[Any], holds_bytes: bool = False) -> str | Json | None:
    """The Zarr v3 spelling of a NumPy type, or None if it has none."""
    if is_variable_length(dtype):
        return "bytes" if holds_bytes else "string"
    if dtype.kind in "Mm":
        unit, scale = np.datetime_data(dtype)
        name = "numpy.datetime64" if dtype.kind == "M" else "numpy.timedelta64"
        return {"name": name, "configuration": {"unit": unit, "scale_factor": scale}}
    if dtype.kind in "US":
        name = "fixed_length_utf32" if dtype.kind == "U" else "null_terminated_bytes"
        return {"name": name, "configuration": {"length_bytes": dtype.itemsize}}
    if dtype.names:
        fields = [{"name": name, "data_type": data_type(dtype[name])} for name in dtype.names]
        is_spelled = all(field["data_type"] for field in fields)
        return {"name": "struct", "configuration": {"fields": fields}} if is_spelled else None
    if dtype.subdtype:
        return None
    return f"r{8 * dtype.itemsize}" if dtype.type is np.void else dtype.name


def fill_hex(value: Any, dtype: np.dtype[Any]) -> str | None:
    """A fill value as the reply to `describe` has it."""
    if value is None:
        return None
    if is_variable_length(dtype):
        return bytes(value.encode() if isinstance(value, str) else value).hex()
    return np.asarray(value).astype(_little_endian(dtype)).tobytes().hex()


def _little_endian(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype.newbyteorder("<") if dtype.fields or dtype.byteorder == ">" else dtype


def _base64(item: bytes) -> str:
    return base64.b64encode(item).decode()
