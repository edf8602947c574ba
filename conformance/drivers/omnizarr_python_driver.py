"""Driver for the Python package omnizarr."""

from __future__ import annotations

from typing import Any

import numpy as np

import omnizarr
from element_files import data_type, fill_hex, load_input, save_output
from indexing import INDEXING_FEATURES, indexing
from protocol import Json, Request, serve

# The default retries would spend seconds on each server error.
CONTEXT = omnizarr.Context(retries=1)


def _node(request: Request, mode: Any, open_root: Any = omnizarr.open_array) -> Any:
    if request.child:
        return omnizarr.open_group(request["path"], mode, context=CONTEXT)[request.child]
    return open_root(request["path"], mode, context=CONTEXT)


def _type_of(dtype: np.dtype[Any]) -> str | Json | None:
    # NumPy has no complex numbers of small floats, so the package gives their parts.
    if dtype.names == ("real", "imag") and dtype[0] == dtype[1] and dtype[0].itemsize < 4:
        return f"complex_{dtype[0].name}"
    return data_type(dtype, dtype.kind == "O")


def read(request: Request) -> Json:
    source, index = indexing(request, _node(request, "r"))
    values = source[(*index, ...)]
    return save_output(request, values) | {"data_type": _type_of(values.dtype)}


def describe(request: Request) -> Json:
    array = _node(request, "r")
    formats = {"v2": {"zarr_format": 2}, "v3": {"zarr_format": 3}}
    return formats.get(array.format, {}) | {
        "shape": array.shape,
        "data_type": _type_of(array.dtype),
        "chunks": array.chunks,
        "shards": array.shards,
        "fill_hex": fill_hex(array.fill_value, array.dtype),
    }


def create(request: Request) -> None:
    options: Any = {"metadata": request["metadata"], "overwrite": request.overwrite}
    if request.child:
        zarr_format = request["metadata"].get("zarr_format")
        root = omnizarr.open_group(request.path, "a", zarr_format=zarr_format)
        root.create_array(request.child, **options).flush()
    else:
        omnizarr.create_array(request.path, **options).flush()


def write(request: Request) -> None:
    with _node(request, "r+") as array:
        target, index = indexing(request, array)
        target[index] = load_input(request, array.dtype, array.dtype.kind == "O")


def resize(request: Request) -> None:
    with _node(request, "r+") as array:
        array.resize(request["shape"])


def get_dimension_names(request: Request) -> Json:
    return {"dimension_names": _node(request, "r").dimension_names}


def create_group(request: Request) -> None:
    options = {"zarr_format": request["zarr_format"], "overwrite": request.overwrite}
    if request.child:
        root = omnizarr.open_group(request.path, "a", zarr_format=request["zarr_format"])
        root.create_group(request.child, **options).flush()
    else:
        omnizarr.create_group(request.path, **options).flush()


def list_children(request: Request) -> Json:
    group = _node(request, "r", omnizarr.open_group)
    arrays = dict.fromkeys(group.array_keys(), "array")
    return {"children": arrays | dict.fromkeys(group.group_keys(), "group")}


def get_attributes(request: Request) -> Json:
    return {"attributes": _node(request, "r", omnizarr.open).attrs.asdict()}


def set_attributes(request: Request) -> None:
    with _node(request, "r+", omnizarr.open) as node:
        node.attrs.update(request["attributes"])


def erase(request: Request) -> None:
    with omnizarr.open_group(request.path, "r+") as group:
        del group[request.child]


if __name__ == "__main__":
    arrays = [read, describe, create, write, resize, get_dimension_names]
    nodes = [create_group, list_children, get_attributes, set_attributes, erase]
    features = ["child", "overwrite", "http", "zip", *INDEXING_FEATURES]
    options: Any = {"lacks": "^NotImplementedError", "features": features, "any_path": True}
    serve("omnizarr-python", omnizarr.__version__, [*arrays, *nodes], **options)
