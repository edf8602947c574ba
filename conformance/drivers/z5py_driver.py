"""Driver for z5py 2.0 and 2.1, which have Zarr v2 and N5."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import z5py

from element_files import load_input, save_output
from node_folder import NODE_NAME, detect_format, link_node, move_node, scratch_root
from plain_array import Codec, parse_plain_array
from protocol import Json, Request, require, serve

LACKS = (
    r"not supported|[Uu]nsupported|only supports|does not support|is unavailable"
    r"|Invalid data type|Invalid options for|wrong compressor for"
)
HAS_SEPARATOR = "dimension_separator" in inspect.signature(z5py.File.__init__).parameters


@contextmanager
def _open(request: Request, mode: str) -> Iterator[Any]:
    is_n5 = detect_format(request.path, ("v2", "n5")) == "n5"
    with scratch_root(".n5" if is_n5 else ".zarr") as root:
        z5py.File(root, "w")
        link_node(root, request.path)
        yield z5py.File(root, mode)[NODE_NAME]


def _compression_options(compressor: Codec | None) -> Json:
    if compressor is None:
        return {"compression": "raw"}
    name, settings = compressor
    require(settings.get("shuffle") != -1, "automatic Blosc shuffling")
    options = {"codec" if key == "cname" else key: value for key, value in settings.items()}
    if options.get("checksum") is False:
        del options["checksum"]
    return {"compression": "bzip2" if name == "bz2" else name, **options}


def read(request: Request) -> Json:
    with _open(request, "r") as array:
        require(array.shape, "rank 0")
        return save_output(request, array[request.slices(array.shape)])


def create(request: Request) -> None:
    require(request["metadata"]["zarr_format"] == 2, "Zarr v3")
    plain = parse_plain_array(request["metadata"])
    require(plain.shape, "rank 0")
    require(plain.order == "C", "F order")
    require(not plain.filters, "filters")
    require(plain.fill_value is not None, "a null fill value")
    require(HAS_SEPARATOR or plain.separator == ".", "nested chunk keys")
    fits = all(chunk <= length for chunk, length in zip(plain.chunks, plain.shape))
    require(fits, "a chunk larger than the array")
    with scratch_root() as root:
        separator = {"dimension_separator": plain.separator} if HAS_SEPARATOR else {}
        z5py.File(root, "w", **separator).create_dataset(
            NODE_NAME,
            shape=tuple(plain.shape),
            chunks=tuple(plain.chunks),
            dtype=plain.dtype,
            fillvalue=plain.fill_value,
            **_compression_options(plain.compressor),
        )
        move_node(root / NODE_NAME, request.path)


def write(request: Request) -> None:
    with _open(request, "r+") as array:
        array[request.slices(array.shape)] = load_input(request, array.dtype)


def create_group(request: Request) -> None:
    require(request["zarr_format"] == 2, "Zarr v3")
    with scratch_root() as root:
        z5py.File(root, "w").create_group(NODE_NAME)
        move_node(root / NODE_NAME, request.path)


def list_children(request: Request) -> Json:
    with _open(request, "r") as group:
        nodes = {name: group[name] for name in group}
    is_array = {name: isinstance(node, z5py.Dataset) for name, node in nodes.items()}
    return {"children": {name: "array" if is_array[name] else "group" for name in nodes}}


def get_attributes(request: Request) -> Json:
    with _open(request, "r") as node:
        return {"attributes": dict(node.attrs)}


def set_attributes(request: Request) -> None:
    with _open(request, "r+") as node:
        node.attrs.update(request["attributes"])


if __name__ == "__main__":
    nodes = [create_group, list_children, get_attributes, set_attributes]
    serve(
        "z5py",
        z5py.__version__,
        [read, create, write, *nodes],
        LACKS,
        isolate=True,
        formats=["v2", "n5"],
    )
