"""Driver for zarr-python 2, which has Zarr v2 and N5."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numcodecs
import numpy as np
import zarr

from element_files import data_type, fill_hex, load_input, save_output
from indexing import INDEXING_FEATURES, indexing
from node_folder import detect_format
from protocol import Json, Request, require, serve

LACKS = (
    r"^(UnknownCodecError|NegativeStepError|NotImplementedError|ImportError|ModuleNotFoundError)"
    r"|codec not available|Unknown compressor|not supported"
)


@contextmanager
def _location(request: Request, mode: str) -> Iterator[Json]:
    """The arguments that name the root of the request's store."""
    if request.store == "zip":
        with zarr.ZipStore(request.path, mode="r" if mode == "r" else "a") as store:
            yield {"store": store}
    elif request.store == "http":
        yield {"store": zarr.storage.FSStore(request["path"], mode="r")}
    elif detect_format(request.path, ("v2", "n5")) == "n5":
        # N5Store finds no array at its own root.
        yield {"store": zarr.N5Store(request.path.parent), "path": request.path.name}
    else:
        yield {"store": zarr.DirectoryStore(request.path)}


@contextmanager
def _node(request: Request, mode: str, open_root: Any = zarr.open_array) -> Iterator[Any]:
    with _location(request, mode) as location:
        is_consolidated = mode == "r" and ".zmetadata" in location["store"]
        if request.child or open_root is zarr.open_group:
            root = (zarr.open_consolidated if is_consolidated else zarr.open_group)(
                mode=mode, **location
            )
            yield root[request.child] if request.child else root
        else:
            yield open_root(mode=mode, **location)


def _holds_bytes(array: Any) -> bool:
    return any(isinstance(codec, numcodecs.VLenBytes) for codec in array.filters or [])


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
            "shape": array.shape,
            "data_type": data_type(array.dtype, _holds_bytes(array)),
            "chunks": array.chunks,
            "fill_hex": fill_hex(array.fill_value, array.dtype),
        }


def create(request: Request) -> None:
    require(request["metadata"]["zarr_format"] == 2, "Zarr v3")
    metadata = zarr.meta.Metadata2.decode_array_metadata(request["metadata"])
    filters = [numcodecs.get_codec(codec) for codec in metadata["filters"] or []]
    compressor = metadata["compressor"]
    with _location(request, "a") as location:
        zarr.create(
            **location,
            path=request.child,
            overwrite=request.overwrite,
            shape=metadata["shape"],
            chunks=metadata["chunks"],
            dtype=metadata["dtype"],
            fill_value=metadata["fill_value"],
            order=metadata["order"],
            object_codec=filters.pop(0) if metadata["dtype"].hasobject else None,
            filters=filters,
            compressor=numcodecs.get_codec(compressor) if compressor else None,
            dimension_separator=metadata.get("dimension_separator"),
        )


def write(request: Request) -> None:
    with _node(request, "r+") as array:
        values = load_input(request, array.dtype, _holds_bytes(array))
        target, index = indexing(request, array)
        target[index] = values if array.shape else values[()]


def resize(request: Request) -> None:
    with _node(request, "r+") as array:
        array.resize(tuple(request["shape"]))


def create_group(request: Request) -> None:
    require(request["zarr_format"] == 2, "Zarr v3")
    with _location(request, "a") as location:
        zarr.open_group(**location, path=request.child, mode="w" if request.overwrite else "w-")


def list_children(request: Request) -> Json:
    with _node(request, "r", zarr.open_group) as group:
        arrays = dict.fromkeys(group.array_keys(), "array")
        return {"children": arrays | dict.fromkeys(group.group_keys(), "group")}


def get_attributes(request: Request) -> Json:
    with _node(request, "r", zarr.open) as node:
        return {"attributes": node.attrs.asdict()}


def set_attributes(request: Request) -> None:
    with _node(request, "r+", zarr.open) as node:
        node.attrs.update(request["attributes"])


def erase(request: Request) -> None:
    with _location(request, "r+") as location:
        del zarr.open_group(mode="r+", **location)[request.child]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    arrays = [read, describe, create, write, resize]
    nodes = [create_group, list_children, get_attributes, set_attributes, erase]
    features = ["child", "overwrite", "http", "zip", *INDEXING_FEATURES]
    serve(
        "zarr-python",
        zarr.__version__,
        [*arrays, *nodes],
        LACKS,
        features=features,
        formats=["v2", "n5"],
    )
