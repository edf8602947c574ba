"""Driver for tensorstore, which has arrays but no groups."""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

import numpy as np
import tensorstore as ts

from element_files import data_type, fill_hex, load_input, save_output
from indexing import INDEXING_FEATURES, indexing
from node_folder import detect_format, peek_metadata
from protocol import Json, Request, require, serve

LACKS = (
    r"is not registered|[Uu]nsupported|not supported|not one of the supported|UNIMPLEMENTED"
    r'|Expected "regular"|member "data_type": Expected string|member "filters": Expected null'
    r"|is not compatible with subsequent"
)
DRIVERS = {"v3": "zarr3", "v2": "zarr", "n5": "n5"}


def _kvstore(request: Request) -> Json:
    if request.store == "http":
        return {"driver": "http", "base_url": request["path"].removesuffix("/") + "/"}
    if request.store == "zip":
        return {"driver": "zip", "base": {"driver": "file", "path": request["path"]}}
    return {"driver": "file", "path": f"{request.path}/"}


def _open(request: Request, driver: str, **members: Any) -> Any:
    # Flushing every chunk to the disk, or retrying for long, would only slow the run.
    retries = {"max_retries": 1, "initial_delay": "1ms"}
    context = {"file_io_sync": False, "http_request_retries": retries}
    return ts.open(
        {"driver": driver, "kvstore": _kvstore(request), "context": context, **members}
    ).result()


def _open_existing(request: Request) -> Any:
    if request.store != "folder":
        return _open(request, "auto")
    format_name = detect_format(request.path, tuple(DRIVERS))
    if format_name == "v2" and (request.path / ".zarray").exists():
        _require_scalar_type(peek_metadata(request.path))
    array = _open(request, DRIVERS[format_name], open=True)
    return array.T if format_name == "n5" else array


def _require_scalar_type(metadata: Json) -> None:
    """tensorstore shows a structure one field at a time, and fixed bytes as a further axis."""
    dtype = metadata.get("dtype")
    is_composite = isinstance(dtype, list) or str(dtype)[1:2] in ("S", "V")
    require(not is_composite, f"{dtype} as one element")


def _selected(request: Request, array: Any) -> Any:
    source, index = indexing(request, array)
    # A domain may have any origin, so tensorstore takes a negative index as it stands.
    is_negative = any(isinstance(axis, np.ndarray) and (axis < 0).any() for axis in index)
    require(not is_negative, "an index that counts from the end")
    return source[index]


def read(request: Request) -> Json:
    array = _open_existing(request)
    values = np.asarray(_selected(request, array).read().result())
    return save_output(request, values) | {"data_type": data_type(values.dtype)}


def describe(request: Request) -> Json:
    array = _open_existing(request)
    dtype = array.dtype.numpy_dtype
    return {
        "shape": array.shape,
        "data_type": data_type(dtype),
        "chunks": array.chunk_layout.read_chunk.shape or (),
        "fill_hex": fill_hex(array.fill_value, dtype),
    }


def create(request: Request) -> None:
    metadata = request["metadata"]
    _require_scalar_type(metadata)
    require(request.store == "folder", "writing a zip file")
    driver = DRIVERS[f"v{metadata['zarr_format']}"]
    _open(request, driver, metadata=metadata, create=True, delete_existing=request.overwrite)


def write(request: Request) -> None:
    array = _open_existing(request)
    values = load_input(request, array.dtype.numpy_dtype)
    _selected(request, array).write(values).result()


def resize(request: Request) -> None:
    _open_existing(request).resize(exclusive_max=request["shape"]).result()


def get_dimension_names(request: Request) -> Json:
    # The labels of the domain cannot be empty or repeated, but the names in the spec can.
    metadata = _open_existing(request).spec().to_json()["metadata"]
    return {"dimension_names": metadata.get("dimension_names")}


def get_attributes(request: Request) -> Json:
    require(request.store == "folder", "a group, which this may be")
    detect_format(request.path, ("v3",))
    require(peek_metadata(request.path).get("node_type") != "group", "a group")
    metadata = _open_existing(request).spec().to_json()["metadata"]
    return {"attributes": metadata.get("attributes", {})}


if __name__ == "__main__":
    operations = [read, describe, create, write, resize, get_dimension_names, get_attributes]
    serve(
        "tensorstore",
        version("tensorstore"),
        operations,
        LACKS,
        features=["overwrite", "http", "zip", *INDEXING_FEATURES],
    )
