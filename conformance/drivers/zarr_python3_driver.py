"""Driver for zarr-python 3."""

from __future__ import annotations

import asyncio
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import zarr

from element_files import data_type, fill_hex, load_input, save_output
from indexing import INDEXING_FEATURES, indexing
from node_folder import detect_format
from protocol import Json, Request, serve

LACKS = (
    r"^(UnknownCodecError|NegativeStepError|NotImplementedError|ImportError|ModuleNotFoundError)"
    r"|No Zarr data type found|Unknown chunk (grid|key)|not supported|codec not available"
)


@contextmanager
def _store(request: Request, mode: str) -> Iterator[Any]:
    if request.store == "zip":
        opening = zarr.storage.ZipStore.open(request.path, mode="r" if mode == "r" else "a")
        with asyncio.run(opening) as store:
            yield store
    elif request.store == "http":
        yield zarr.storage.FsspecStore.from_url(request["path"], read_only=True)
    else:
        detect_format(request.path, ("v3", "v2"))
        yield request.path


@contextmanager
def _node(request: Request, mode: str, open_root: Any = zarr.open_array) -> Iterator[Any]:
    with _store(request, mode) as store:
        if request.child:
            yield zarr.open_group(store, mode=mode)[request.child]
        else:
            yield open_root(store, mode=mode)


def _holds_bytes(array: Any) -> bool:
    return isinstance(array.metadata.dtype, zarr.dtype.VariableLengthBytes)


def read(request: Request) -> Json:
    with _node(request, "r") as array:
        source, index = indexing(request, array)
        values = source[index]
    # An array of rank 0 yields a scalar, which has lost the width of a string type.
    values = np.asarray(values, None if array.shape else array.dtype)
    return save_output(request, values) | {
        "data_type": data_type(values.dtype, _holds_bytes(array))
    }


def describe(request: Request) -> Json:
    with _node(request, "r") as array:
        return {
            "zarr_format": array.metadata.zarr_format,
            "shape": array.shape,
            "data_type": data_type(array.dtype, _holds_bytes(array)),
            "chunks": array.chunks,
            "shards": array.shards,
            "fill_hex": fill_hex(array.fill_value, array.dtype),
        }


def create(request: Request) -> None:
    nowhere = zarr.storage.StorePath(zarr.storage.MemoryStore())
    nodes = {request.child: zarr.Array.from_dict(nowhere, dict(request["metadata"])).metadata}
    with _store(request, "a") as store:
        opened = zarr.storage.LocalStore(store) if request.store == "folder" else store
        list(zarr.create_hierarchy(store=opened, nodes=nodes, overwrite=request.overwrite))


def write(request: Request) -> None:
    with _node(request, "r+") as array:
        values = load_input(request, array.dtype, _holds_bytes(array))
        target, index = indexing(request, array)
        target[index] = values if array.shape else values[()]


def resize(request: Request) -> None:
    with _node(request, "r+") as array:
        array.resize(tuple(request["shape"]))


def get_dimension_names(request: Request) -> Json:
    with _node(request, "r") as array:
        return {"dimension_names": getattr(array.metadata, "dimension_names", None)}


def create_group(request: Request) -> None:
    with _store(request, "a") as store:
        zarr.create_group(
            store,
            path=request.child,
            zarr_format=request["zarr_format"],
            overwrite=request.overwrite,
        )


def list_children(request: Request) -> Json:
    with _node(request, "r", zarr.open_group) as group:
        members = group.members()
    kinds = {name: "array" if isinstance(node, zarr.Array) else "group" for name, node in members}
    return {"children": kinds}


def get_attributes(request: Request) -> Json:
    with _node(request, "r", zarr.open) as node:
        return {"attributes": node.attrs.asdict()}


def set_attributes(request: Request) -> None:
    with _node(request, "r+", zarr.open) as node:
        node.update_attributes(request["attributes"])


def erase(request: Request) -> None:
    with _store(request, "r+") as store:
        del zarr.open_group(store, mode="r+")[request.child]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    zarr.config.set({"array.rectilinear_chunks": True})
    arrays = [read, describe, create, write, resize, get_dimension_names]
    nodes = [create_group, list_children, get_attributes, set_attributes, erase]
    features = ["child", "overwrite", "http", "zip", *INDEXING_FEATURES]
    serve("zarr-python", zarr.__version__, [*arrays, *nodes], LACKS, features=features)
