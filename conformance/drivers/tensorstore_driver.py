"""Driver for tensorstore, which has arrays but no groups."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

import numpy as np
import tensorstore as ts

from element_files import load_input, save_output
from node_folder import detect_format, peek_metadata
from protocol import Json, Request, require, serve

LACKS = (
    r"is not registered|[Uu]nsupported|not supported|not one of the supported|UNIMPLEMENTED"
    r'|Expected "regular"|member "data_type": Expected string|member "filters": Expected null'
    r"|is not compatible with subsequent"
)
DRIVERS = {"v3": "zarr3", "v2": "zarr", "n5": "n5"}


def _open(request: Request, format_name: str, **members: Any) -> Any:
    kvstore = {"driver": "file", "path": f"{request.path}/"}
    # Flushing every chunk to the disk would only slow the run.
    context = {"file_io_sync": False}
    return ts.open(
        {"driver": DRIVERS[format_name], "kvstore": kvstore, "context": context, **members}
    ).result()


def _open_existing(request: Request) -> Any:
    format_name = detect_format(request.path, tuple(DRIVERS))
    if format_name == "v2":
        _require_scalar_type(peek_metadata(request.path))
    array = _open(request, format_name, open=True)
    return array.T if format_name == "n5" else array


def _require_scalar_type(metadata: Json) -> None:
    """tensorstore shows a structure one field at a time, and fixed bytes as a further axis."""
    dtype = metadata.get("dtype")
    is_composite = isinstance(dtype, list) or str(dtype)[1:2] in ("S", "V")
    require(not is_composite, f"{dtype} as one element")


def read(request: Request) -> Json:
    array = _open_existing(request)
    return save_output(request, np.asarray(array[request.slices(array.shape)].read().result()))


def create(request: Request) -> None:
    metadata = request["metadata"]
    _require_scalar_type(metadata)
    _open(request, f"v{metadata['zarr_format']}", metadata=metadata, create=True)


def write(request: Request) -> None:
    array = _open_existing(request)
    values = load_input(request, array.dtype.numpy_dtype)
    array[request.slices(array.shape)].write(values).result()


def resize(request: Request) -> None:
    _open_existing(request).resize(exclusive_max=request["shape"]).result()


def get_dimension_names(request: Request) -> Json:
    labels = _open_existing(request).domain.labels
    return {"dimension_names": [label or None for label in labels] if any(labels) else None}


def get_attributes(request: Request) -> Json:
    detect_format(request.path, ("v3",))
    require(peek_metadata(request.path).get("node_type") != "group", "a group")
    metadata = _open_existing(request).spec().to_json()["metadata"]
    return {"attributes": metadata.get("attributes", {})}


if __name__ == "__main__":
    operations = [read, create, write, resize, get_dimension_names, get_attributes]
    serve("tensorstore", version("tensorstore"), operations, LACKS)
