"""Driver for zarr-python 3."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import zarr

from element_files import load_input, save_output
from node_folder import detect_format
from protocol import Json, Request, serve

LACKS = (
    r"^(UnknownCodecError|NegativeStepError|NotImplementedError|ImportError)"
    r"|No Zarr data type found|Unknown chunk (grid|key)|not supported|codec not available"
)


def _open_array(request: Request, mode: str) -> Any:
    detect_format(request.path, ("v3", "v2"))
    return zarr.open_array(request.path, mode=mode)


def read(request: Request) -> Json:
    array = _open_array(request, "r")
    values = array[request.slices(array.shape)]
    # An array of rank 0 yields a scalar, which has lost the width of a string type.
    return save_output(request, np.asarray(values, None if array.shape else array.dtype))


def create(request: Request) -> None:
    store = zarr.storage.LocalStore(request.path)
    array = zarr.Array.from_dict(zarr.storage.StorePath(store), dict(request["metadata"]))
    list(zarr.create_hierarchy(store=store, nodes={"": array.metadata}))


def write(request: Request) -> None:
    array = _open_array(request, "r+")
    holds_bytes = isinstance(array.metadata.dtype, zarr.dtype.VariableLengthBytes)
    values = load_input(request, array.dtype, holds_bytes)
    array[request.slices(array.shape)] = values if array.shape else values[()]


def resize(request: Request) -> None:
    _open_array(request, "r+").resize(tuple(request["shape"]))


def get_dimension_names(request: Request) -> Json:
    metadata = _open_array(request, "r").metadata
    return {"dimension_names": getattr(metadata, "dimension_names", None)}


def create_group(request: Request) -> None:
    zarr.create_group(request.path, zarr_format=request["zarr_format"])


def list_children(request: Request) -> Json:
    members = zarr.open_group(request.path, mode="r").members()
    kinds = {name: "array" if isinstance(node, zarr.Array) else "group" for name, node in members}
    return {"children": kinds}


def get_attributes(request: Request) -> Json:
    return {"attributes": zarr.open(request.path, mode="r").attrs.asdict()}


def set_attributes(request: Request) -> None:
    zarr.open(request.path, mode="r+").update_attributes(request["attributes"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    zarr.config.set({"array.rectilinear_chunks": True})
    arrays = [read, create, write, resize, get_dimension_names]
    nodes = [create_group, list_children, get_attributes, set_attributes]
    serve("zarr-python", zarr.__version__, [*arrays, *nodes], LACKS)
