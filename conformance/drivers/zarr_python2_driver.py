"""Driver for zarr-python 2, which has Zarr v2 and N5."""

from __future__ import annotations

import warnings

import numcodecs
import numpy as np
import zarr

from element_files import load_input, save_output
from node_folder import detect_format
from protocol import Json, Request, require, serve

LACKS = (
    r"^(UnknownCodecError|NegativeStepError|NotImplementedError)"
    r"|codec not available|Unknown compressor|not supported"
)


def _location(request: Request) -> Json:
    if detect_format(request.path, ("v2", "n5")) == "n5":
        # N5Store finds no array at its own root.
        return {"store": zarr.N5Store(request.path.parent), "path": request.path.name}
    return {"store": str(request.path)}


def read(request: Request) -> Json:
    array = zarr.open_array(mode="r", **_location(request))
    values = array[request.slices(array.shape)]
    # An array of rank 0 yields a scalar, which has lost the width of a string type.
    return save_output(request, np.asarray(values, None if array.shape else array.dtype))


def create(request: Request) -> None:
    require(request["metadata"]["zarr_format"] == 2, "Zarr v3")
    metadata = zarr.meta.Metadata2.decode_array_metadata(request["metadata"])
    filters = [numcodecs.get_codec(codec) for codec in metadata["filters"] or []]
    compressor = metadata["compressor"]
    zarr.create(
        store=str(request.path),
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
    array = zarr.open_array(mode="r+", **_location(request))
    holds_bytes = any(isinstance(codec, numcodecs.VLenBytes) for codec in array.filters or [])
    values = load_input(request, array.dtype, holds_bytes)
    array[request.slices(array.shape)] = values if array.shape else values[()]


def resize(request: Request) -> None:
    zarr.open_array(mode="r+", **_location(request)).resize(tuple(request["shape"]))


def create_group(request: Request) -> None:
    require(request["zarr_format"] == 2, "Zarr v3")
    zarr.open_group(str(request.path), mode="w-")


def list_children(request: Request) -> Json:
    group = zarr.open_group(mode="r", **_location(request))
    arrays = dict.fromkeys(group.array_keys(), "array")
    return {"children": arrays | dict.fromkeys(group.group_keys(), "group")}


def get_attributes(request: Request) -> Json:
    return {"attributes": zarr.open(mode="r", **_location(request)).attrs.asdict()}


def set_attributes(request: Request) -> None:
    zarr.open(mode="r+", **_location(request)).attrs.update(request["attributes"])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    arrays = [read, create, write, resize]
    nodes = [create_group, list_children, get_attributes, set_attributes]
    serve("zarr-python", zarr.__version__, [*arrays, *nodes], LACKS)
